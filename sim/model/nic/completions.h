// What a server's NICs tell it of a packet that has arrived.
#pragma once

#include <cstdint>

#include "sim/api/results.h"
#include "sim/model/packet.h"

namespace fabricsim::sim {

struct Completions {
  bool message_arrived = false;       // One or more, on the packet's queue pair.
  bool message_acknowledged = false;  // Likewise.
  std::int64_t clear_to_sends = 0;    // One packet may stand for lost ones too.
};

// Returns the packet's payload.
inline Bytes count_arrival(const Packet& data, Bytes header, Totals& totals) {
  const Bytes payload = data.size() - header;
  totals.data_packet_hops += data.label.switch_hops() + 1;
  totals.through_spines += data.label.switch_hops() > 1 ? payload : Bytes{};
  return payload;
}

}  // namespace fabricsim::sim
