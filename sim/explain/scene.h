// All that is known of one network when a step is explained.
#pragma once

#include <vector>

#include "sim/explain/impairments.h"
#include "sim/model/endpoints.h"
#include "sim/record/paths.h"
#include "sim/record/port_history.h"

namespace fabricsim::sim {

// Its members point to each other, so it cannot move.
struct Scene {
  Scene(const Subnet& network, Endpoints& state, std::uint64_t seed, const ShareOut& share_out)
      : subnet{network},
        endpoints{state},
        layout{network.network},
        paths{network, layout, seed},
        impairments{network.faults, layout},
        history{layout.port_count(), share_out} {}
  Scene(const Scene&) = delete;

  // From its first message to its last, or on if one is under way. Empty if it has sent none.
  [[nodiscard]] Span active_span(ConnectionId id) const {
    const ConnectionState& state = endpoints.connections[id];
    if (state.messages_posted == 0) return {};
    return {state.start,
            state.messages_received < state.messages_posted ? kEndOfTime : state.last_received};
  }

  [[nodiscard]] double busy_ps(PortIndex port, const PortUse& use, Span span) const {
    return std::min(span.length(),
                    picoseconds_for(use.bytes, impairments.of(port, span).mean_bits_per_second));
  }

  // The sums of the amounts.
  [[nodiscard]] PortUse use_of(const Cut& cut, Span span) const {
    PortUse sum;
    for (const PortIndex port : cut.ports) {
      const PortUse use = history.use_of(port, span);
      sum.bytes += use.bytes;
      sum.resent += use.resent;
      sum.discarded += use.discarded;
    }
    return sum;
  }

  const Subnet& subnet;
  Endpoints& endpoints;
  Layout layout;
  Paths paths;
  Impairments impairments;
  PortHistory history;
};

}  // namespace fabricsim::sim
