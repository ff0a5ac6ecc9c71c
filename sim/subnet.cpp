#include "sim/subnet.h"

#include <algorithm>

#include "sim/buffers.h"

namespace fabricsim::sim {

bool Subnet::can_lose_packets() const {
  const auto loses = [](const PortChange& change) { return change.down || change.loss > 0; };
  const auto overflows = [&](const Node& node) { return can_overflow(config, node); };
  const bool discards =
      config.recovery.kind == Recovery::go_back_n && config.balancer.traits() != Reordering::never;
  return discards || config.link_loss > 0 || config.switches.pfc.watchdog ||
         std::ranges::any_of(faults.changes, loses) ||
         std::ranges::any_of(std::span{network.nodes}.subspan(network.server_count), overflows);
}

bool Subnet::is_plain() const {
  const SwitchConfig& switches = config.switches;
  const std::string_view routing = config.balancer.name();
  return switches.flow_control == FlowControl::pfc && switches.egress_reserve == Bytes{} &&
         switches.pfc.reserve == Bytes{} && config.classes.lanes() == 1 &&
         config.congestion.name() == LineRate::kName &&
         (routing == Ecmp::kName || routing == Pinned::kName) && !config.detours &&
         faults.changes.empty() && !can_lose_packets();
}

}  // namespace fabricsim::sim
