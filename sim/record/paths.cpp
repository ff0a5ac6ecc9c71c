#include "sim/record/paths.h"

#include <algorithm>

#include "sim/model/switch/router.h"

namespace fabricsim::sim {
namespace {

// Packets that the routing spreads are followed over all their ports, unless that would make more
// than this many crossings at one hop. They then follow their hash.
constexpr std::size_t kWidestHop = 128;

// Returns the one port that the packets take, or nothing if they take all their choices or have
// none.
std::optional<PortId> only_port(const Router& router, const Packet& packet, bool is_pinned,
                                bool spreads) {
  if (router.is_last_hop(packet)) return packet.leaf_port;
  const std::span<const PortId> choices = router.choices(packet);
  if (choices.empty()) return std::nullopt;
  if (is_pinned && std::ranges::binary_search(choices, router.pinned(packet))) {
    return router.pinned(packet);
  }
  return spreads ? std::nullopt : std::optional{router.hashed(packet, choices)};
}

}  // namespace

Paths::Paths(const Subnet& subnet, const Layout& layout, std::uint64_t seed)
    : subnet_{subnet},
      layout_{layout},
      are_fixed_{subnet.config.balancer.traits == Reordering::never} {
  for (NodeId node = subnet.network.server_count; node < subnet.network.nodes.size(); ++node) {
    salts_.push_back(hash_salt(seed, node));
  }
  for (Epoch epoch = 1; epoch <= subnet.faults.reroutings.size(); ++epoch) {
    for (const Move& move : subnet.faults.reroutings[epoch - 1].moves) {
      moves_[{move.queue_pair, epoch}] = move;
    }
  }
}

Paths::Epoch Paths::epoch_at(Time time) const {
  const std::vector<Rerouting>& reroutings = subnet_.faults.reroutings;
  return std::ranges::upper_bound(reroutings, time, {}, &Rerouting::at) - reroutings.begin();
}

Move Paths::ends_of(QueuePairId id, Epoch epoch) const {
  const auto later = moves_.upper_bound({id, epoch});
  if (later != moves_.begin() && std::prev(later)->first.first == id) {
    return std::prev(later)->second;
  }
  const QueuePairPlan& pair = subnet_.plan.queue_pairs[id];
  return {id, pair.sender, pair.receiver};
}

void Paths::follow(QueuePairId id, Direction direction, Epoch epoch, Path& path) const {
  const Move ends = ends_of(id, epoch);
  const Endpoint first = direction == Direction::data ? ends.sender : ends.receiver;
  Packet packet = header_for(subnet_.network, id, subnet_.plan.queue_pairs[id].entropy,
                             direction == Direction::data ? ends.receiver : ends.sender);
  packet.label = {direction == Direction::data ? PacketKind::data : PacketKind::ack, 0};
  path.crossings.push_back({layout_.index_of(first)});
  path.latency = subnet_.network.link_at(first).latency;
  path.forwarding_ps_per_byte = 0;
  if (are_fixed_ && epoch == 0) return follow_one_route(packet, first, path);
  follow_all_routes(packet, epoch, path);
}

void Paths::add_hop_time(const Link& link, Path& path) const {
  path.latency += subnet_.config.switches.latency + link.latency;
  path.forwarding_ps_per_byte += picoseconds_for(1, link.rate.real());
}

// The usual case has this quick function, because an all-to-all has a queue pair for every two
// ranks.
void Paths::follow_one_route(Packet packet, Endpoint first, Path& path) const {
  const Network& network = subnet_.network;
  for (NodeId node = network.link_at(first).peer; !network.is_server(node);
       packet.label = packet.label.after_switch()) {
    const SwitchId self = network.switch_id(node);
    const Router router{network.routes, self, subnet_.plan.pinned_paths, salts_[self]};
    const Endpoint exit{node, router.port_for(packet)};
    const Link& link = network.link_at(exit);
    path.crossings.push_back({layout_.index_of(exit)});
    add_hop_time(link, path);
    node = link.peer;
  }
}

void Paths::follow_all_routes(Packet packet, Epoch epoch, Path& path) const {
  const Network& network = subnet_.network;
  const Rerouting* const rerouting = epoch > 0 ? &subnet_.faults.reroutings[epoch - 1] : nullptr;
  const Routes& routes = epoch > 0 ? rerouting->routes : network.routes;
  const std::span pinned{epoch > 0 ? rerouting->pinned_paths : subnet_.plan.pinned_paths};
  std::vector<Path::Crossing>& crossings = path.crossings;
  std::size_t hop_begin = crossings.size() - 1;
  for (; packet.label.switch_hops() < kMaxSwitchHops; packet.label = packet.label.after_switch()) {
    const std::size_t hop_end = crossings.size();
    const auto cross = [&](NodeId node, PortId number, float share) {
      const PortIndex port = layout_.index_of({node, number});
      const auto known = std::ranges::find(crossings.begin() + hop_end, crossings.end(), port,
                                           &Path::Crossing::port);
      if (known == crossings.end()) return crossings.push_back({port, share});
      known->share += share;
    };
    for (std::size_t each = hop_begin; each < hop_end; ++each) {
      const auto [port, share] = crossings[each];
      const NodeId node = layout_.link_of(port).peer;
      if (network.is_server(node)) continue;
      const SwitchId self = network.switch_id(node);
      const Router router{routes, self, pinned, salts_[self]};
      const std::span<const PortId> choices = router.choices(packet);
      const bool spreads =
          !are_fixed_ && packet.is_data() && (hop_end - hop_begin) * choices.size() <= kWidestHop;
      if (const std::optional<PortId> only = only_port(router, packet, !pinned.empty(), spreads)) {
        cross(node, *only, share);
        continue;
      }
      for (const PortId choice : choices) {
        cross(node, choice, share / static_cast<float>(choices.size()));
      }
    }
    if (crossings.size() == hop_end) return;
    add_hop_time(layout_.link_of(crossings.back().port), path);
    hop_begin = hop_end;
  }
}

const std::vector<float>& Paths::loads(Epoch epoch) {
  if (const auto known = loads_.find(epoch); known != loads_.end()) return known->second;
  // The healthy loads are kept, because every other epoch is compared with them.
  loads_.erase(loads_.upper_bound(0), loads_.end());
  std::vector<float>& loads = loads_[epoch];
  loads.resize(layout_.port_count());
  Path path;
  for (QueuePairId id = 0; id < subnet_.plan.queue_pairs.size(); ++id) {
    path.crossings.clear();
    follow(id, Direction::data, epoch, path);
    for (const auto [port, share] : path.crossings) loads[port] += share;
  }
  return loads;
}

}  // namespace fabricsim::sim
