// What crosses links, and what passes between servers by other means.
#pragma once

#include <cstdint>

#include "sim/job.h"
#include "sim/network.h"

namespace fabricsim::sim {

enum class PacketKind : std::uint8_t { data, ack, clear_to_send, pause, resume };

struct Packet {
  // As wide as RoCE's packet sequence number.
  static constexpr std::uint32_t kSequenceMask = (1U << 24) - 1;

  QueuePairId queue_pair;
  SwitchId leaf;  // With `leaf_port`, the destination's address.
  PortId leaf_port;
  std::uint16_t entropy;
  std::uint16_t buffer_bytes;
  std::uint32_t sequence : 24;
  PacketKind kind : 3;
  bool wants_ack : 1;
  bool ends_message : 1;
  std::uint8_t switch_hops : 3;

  [[nodiscard]] Bytes size() const { return Bytes{buffer_bytes}; }
  [[nodiscard]] bool is_data() const { return kind == PacketKind::data; }
  [[nodiscard]] bool is_pfc_frame() const { return kind >= PacketKind::pause; }
};
static_assert(sizeof(Packet) == 16);

// A message, or the part of one that is handled at a time.
struct Piece {
  Bytes size;
  bool ends_message = false;
};

struct Message {
  enum class Kind : std::uint8_t {
    start_job,
    signal,
    copy_left,      // A slice has left its GPU, and the next one may follow.
    copy_arriving,  // Its first byte has reached the other GPU.
    copy_arrived,
    clear_to_send,
  };

  Kind kind = Kind::start_job;
  std::uint32_t subject = 0;  // The job for the first two kinds, else the connection.
  Piece piece{};
  Signal signal{};
};

}  // namespace fabricsim::sim
