// How much buffer a switch sets aside for what still arrives after it has asked for a pause.
#pragma once

#include "sim/config.h"
#include "sim/network.h"

namespace fabricsim::sim {

// Enough for the worst case, so that nothing drops.
inline Bytes lossless_headroom(const ModelConfig& config, Rate rate, Time latency) {
  const PfcConfig& pfc = config.switches.pfc;
  const Time reaction = (latency * 2) + config.switches.latency + pfc.response_time;
  // The packet that crosses the threshold, one that the PAUSE waits behind, and one that the peer
  // has just begun.
  constexpr int kFramesInTheWay = 3;
  const Bytes frame =
      std::max(config.transport.largest_frame(), pfc.frame) + config.transport.framing;
  return bytes_in(reaction, rate) + (frame * kFramesInTheWay) + pfc.frame +
         config.transport.framing;
}

inline Bytes port_headroom(const ModelConfig& config, const Link& link) {
  return config.switches.pfc.headroom.value_or(lossless_headroom(config, link.rate, link.latency));
}

inline Bytes switch_headroom(const ModelConfig& config, const Node& node) {
  Bytes sum;
  for (const Link& link : node.ports) sum += port_headroom(config, link);
  return sum;
}

}  // namespace fabricsim::sim
