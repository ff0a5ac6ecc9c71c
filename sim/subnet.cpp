#include "sim/subnet.h"

#include <algorithm>

#include "sim/buffers.h"

namespace fabricsim::sim {

Time Subnet::first_possible_loss() const {
  const auto loses = [](const PortChange& change) { return change.down || change.loss > 0; };
  const auto overflows = [&](const Node& node) { return can_overflow(config, node); };
  const bool discards =
      config.recovery.kind == Recovery::go_back_n && config.balancer.traits() != Reordering::never;
  if (discards || config.link_loss > 0 || std::ranges::any_of(network.switches(), overflows)) {
    return {};
  }
  const auto failure = std::ranges::find_if(faults.changes, loses);
  return std::min(config.switches.pfc.watchdog.value_or(kEndOfTime),
                  failure == faults.changes.end() ? kEndOfTime : failure->at);
}

bool Subnet::forgets_when_idle() const {
  const std::string_view routing = config.balancer.name();
  return config.classes.lanes() == 1 && config.congestion.name() == LineRate::kName &&
         (routing == Ecmp::kName || routing == Pinned::kName) && faults.changes.empty() &&
         first_possible_loss() == kEndOfTime;
}

bool Subnet::is_plain() const {
  const SwitchConfig& switches = config.switches;
  return switches.flow_control == FlowControl::pfc && switches.egress_reserve == Bytes{} &&
         switches.pfc.reserve == Bytes{} && !config.detours && forgets_when_idle();
}

}  // namespace fabricsim::sim
