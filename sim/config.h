// The parameters of the model. Their defaults live in `scenarios/`, beside their descriptions.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/units.h"

namespace fabricsim::sim {

struct TransportConfig {
  Bytes mtu;      // Payload of a full packet.
  Bytes header;   // What a data packet takes in a buffer beyond its payload.
  Bytes framing;  // What any frame takes on the wire beyond that: preamble and gap.
  Bytes ack;
  std::int64_t ack_every = 1;

  // NCCL's clear-to-send is an RDMA write of one 64-byte record (ncclIbSendFifo).
  [[nodiscard]] Bytes clear_to_send() const { return header + 64_B; }
  [[nodiscard]] Bytes largest_frame() const {
    return std::max({mtu + header, ack, clear_to_send()});
  }
  // The share of a link's rate that full packets leave for payload.
  [[nodiscard]] double efficiency() const { return mtu.real() / (mtu + header + framing).real(); }
};

struct PfcConfig {
  // Thresholds are static when `xoff` is set, and dynamic otherwise.
  std::optional<Bytes> xoff;
  std::optional<Bytes> xon;
  double alpha = 0;
  Bytes resume_offset;
  std::optional<Bytes> headroom;  // Per port. Unset: computed for each link.
  Bytes frame;                    // Zero: a PAUSE neither waits nor uses the link.
  Time response_time;
};

enum class BufferRelease : std::uint8_t { start_of_sending, end_of_sending };
enum class AckClass : std::uint8_t { data, priority };

struct SwitchConfig {
  Bytes buffer;
  Time latency;
  BufferRelease release = BufferRelease::end_of_sending;
  AckClass ack_class = AckClass::data;
  PfcConfig pfc;
};

struct ScaleUpConfig {
  Rate rate;  // Per GPU and direction.
  Time latency;
};

struct ModelConfig {
  TransportConfig transport;
  SwitchConfig switches;
  ScaleUpConfig scale_up;
};

}  // namespace fabricsim::sim
