// What crosses links. The model is a template over these, so a run pays only for the fields it
// uses.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "sim/network.h"

namespace fabricsim::sim {

// One of the priorities that a network uses, counted from the lowest. Each has its own queues.
using Lane = std::uint8_t;
using LaneMask = std::uint8_t;
constexpr LaneMask mask_of(Lane lane) { return static_cast<LaneMask>(1U << lane); }

enum class PacketKind : std::uint8_t {
  data,
  ack,
  nak,
  clear_to_send,
  clear_to_send_ack,
  cnp,
  pause,   // Its `sequence` is the mask of the lanes that must wait. The others resume.
  credit,  // Its `sequence` counts the blocks that have become free.
};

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
  [[nodiscard]] bool goes_to_receiver() const {
    return is_data() || kind == PacketKind::clear_to_send_ack;
  }
  // It is for the port at the other end of the link, and goes no further.
  [[nodiscard]] bool is_flow_control() const { return kind >= PacketKind::pause; }

  void set_size(Bytes size) { buffer_bytes = static_cast<std::uint16_t>(size.count()); }
  void set_sequence(std::int64_t count) { sequence = count & kSequenceMask; }
};
static_assert(sizeof(Packet) == 16);

// The count that is nearest to `near` and ends in the bits of `sequence`.
constexpr std::int64_t unwrap(std::uint32_t sequence, std::int64_t near) {
  constexpr std::int64_t kHalf = (Packet::kSequenceMask + 1) / 2;
  return near + ((sequence - near + kHalf) & Packet::kSequenceMask) - kHalf;
}

struct FullPacket : Packet {
  Time sent_at{};  // An ACK echoes it, as it does `marked`.
  // In an ACK: so many packets in a row have arrived beyond the gap, up to the sequence `run_last`.
  std::uint32_t run_length = 0;
  std::uint32_t run_last : 24 = 0;
  Lane lane : 3 = 0;
  bool marked : 1 = false;
};
static_assert(sizeof(FullPacket) == 32);

// The state of a switch's port as a packet left by it.
struct HopRecord {
  Time time;
  std::uint32_t port;      // Tells it from any other port of the network.
  std::uint32_t tx_bytes;  // Wraps.
  float queue_bytes;
  float bytes_per_ps;
};

struct TelemetryPacket : FullPacket {
  std::uint8_t hop_count = 0;
  std::array<HopRecord, kMaxSwitchHops> hops{};
};

inline std::span<const HopRecord> telemetry_of(const FullPacket& /*packet*/) { return {}; }
inline std::span<const HopRecord> telemetry_of(const TelemetryPacket& packet) {
  return {packet.hops.data(), packet.hop_count};
}

}  // namespace fabricsim::sim
