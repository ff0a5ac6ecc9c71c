// What the run's failures did to each port, by time.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "sim/api/faults.h"
#include "sim/record/port_history.h"

namespace fabricsim::sim {

// A port's failures at any time within a span.
struct Impairment {
  bool down = false;
  bool stuck = false;
  bool slow = false;
  double loss = 0;
  Time since;  // When the first failure began, perhaps before the span.
  double mean_bits_per_second = 0;

  [[nodiscard]] bool costs_capacity() const { return down || stuck || slow; }
};

class Impairments {
 public:
  // `layout` must outlive it.
  Impairments(const FaultPlan& faults, const Layout& layout) : layout_{layout} {
    for (const PortChange& change : faults.changes) {
      changes_[layout.index_of(change.port)].push_back(change);
      // A stuck NIC stops the other end's sending.
      if (layout.role_of(layout.index_of(change.port)) != Layout::Role::from_nic) continue;
      stuck_peers_[layout.opposite(layout.index_of(change.port))].push_back(change);
    }
  }

  [[nodiscard]] bool none() const { return changes_.empty(); }

  [[nodiscard]] Impairment of(PortIndex port, Span span) const {
    Impairment found = scan(changes_, port, span);
    const Impairment peer = scan(stuck_peers_, port, span);
    if (peer.stuck && !found.costs_capacity()) found.since = peer.since;
    found.stuck = peer.stuck;
    return found;
  }

  [[nodiscard]] std::optional<PortIndex> first_among(std::span<const PortIndex> ports,
                                                     Span span) const {
    if (none()) return std::nullopt;
    const auto found = std::ranges::find_if(
        ports, [&](PortIndex port) { return of(port, span).costs_capacity(); });
    return found == ports.end() ? std::nullopt : std::optional{*found};
  }

  [[nodiscard]] std::optional<PortIndex> first_down(Span span) const {
    for (const auto& [port, changes] : changes_) {
      if (of(port, span).down) return port;
    }
    return std::nullopt;
  }

 private:
  using Changes = std::map<PortIndex, std::vector<PortChange>>;

  [[nodiscard]] Impairment scan(const Changes& all, PortIndex port, Span span) const {
    const Rate usual = layout_.link_of(port).rate;
    Impairment found{.since = kEndOfTime, .mean_bits_per_second = usual.real()};
    const auto entry = all.find(port);
    if (entry == all.end()) return found;
    const std::vector<PortChange>& changes = entry->second;
    auto change = std::ranges::upper_bound(changes, span.from, {}, &PortChange::at);
    for (change -= change == changes.begin() ? 0 : 1;
         change != changes.end() && change->at < span.to; ++change) {
      const Time until = change + 1 == changes.end() ? kEndOfTime : change[1].at;
      found.down |= change->down;
      found.stuck |= change->stuck_pausing;
      found.slow |= change->rate < usual;
      found.loss = std::max(found.loss, change->loss);
      if (found.costs_capacity() || found.loss > 0) found.since = std::min(found.since, change->at);
      found.mean_bits_per_second -=
          (usual - change->rate).real() * span.within({change->at, until}).length() / span.length();
    }
    return found;
  }

  const Layout& layout_;
  Changes changes_;
  Changes stuck_peers_;
};

}  // namespace fabricsim::sim
