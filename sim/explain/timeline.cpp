#include "sim/explain/timeline.h"

#include <algorithm>
#include <utility>

namespace fabricsim::sim {

void TimelineSamples::move_to(Findings& findings) {
  findings.transfers = transfers.take_rows();
  findings.holds = holds.take_rows();
  std::ranges::stable_sort(findings.transfers, {}, &Findings::Transfer::start);
  std::ranges::stable_sort(findings.holds, {}, &Findings::Hold::start);
  findings.transfers_in_run = transfers_in_run;
  findings.holds_in_run = holds_in_run;
}

Timeline::Timeline(Scene& scene, FirstNumbers first, TimelineSamples& samples)
    : scene_{scene},
      first_{first},
      samples_{samples},
      held_since_(scene.layout.port_count(), kNotReached) {
  tell_servers_the_highest_draw();
}

void Timeline::tell_servers_the_highest_draw() {
  for (Trail& trail : scene_.endpoints.trails) {
    trail.highest_draw = samples_.transfers.highest_draw();
  }
}

void Timeline::take_messages() {
  Endpoints& endpoints = scene_.endpoints;
  if (endpoints.trails.front().highest_draw != samples_.transfers.highest_draw()) {
    tell_servers_the_highest_draw();
    // The arrivals of these will no longer be noted.
    std::erase_if(under_way_,
                  [&](const auto& each) { return each.first > samples_.transfers.highest_draw(); });
  }
  for (Trail& trail : endpoints.trails) {
    for (const Footprint& send : trail.sampled_sends) under_way_.emplace(send.start.draw(), send);
    trail.sampled_sends.clear();
  }
  for (Trail& trail : endpoints.trails) {
    for (const Mark& arrival : trail.sampled_arrivals) {
      const auto send = under_way_.extract(arrival.draw());
      if (!send) continue;
      const ConnectionPlan& route = endpoints.plan.connections[arrival.subject];
      samples_.transfers.offer(arrival.draw(),
                               {.job = first_.job + endpoints.connections[arrival.subject].job,
                                .source = route.source,
                                .destination = route.destination,
                                .size = Bytes{send.mapped().amount},
                                .start = send.mapped().start.at,
                                .finish = arrival.at});
    }
    trail.sampled_arrivals.clear();
  }
}

void Timeline::add(std::span<const Incident> incidents) {
  for (const auto& [at, kind, port, node] : incidents) {
    const PortIndex held = scene_.layout.opposite(scene_.layout.index_of({node, port}));
    if (kind == Incident::Kind::resume) close_hold(held, at);
    if (kind == Incident::Kind::pause && held_since_[held] == kNotReached) held_since_[held] = at;
  }
}

void Timeline::close_hold(PortIndex port, Time finish) {
  const Time start = std::exchange(held_since_[port], kNotReached);
  if (start == kNotReached) return;
  ++samples_.holds_in_run;
  const Findings::Hold hold{.port = first_.port + port, .start = start, .finish = finish};
  samples_.holds.offer(fold(hold.port, start.count()), hold);
}

void Timeline::finish() {
  take_messages();
  for (PortIndex port = 0; port < held_since_.size(); ++port) close_hold(port, kNotReached);
  for (const ConnectionState& state : scene_.endpoints.connections) {
    if (state.medium == Connection::Medium::network) {
      samples_.transfers_in_run += state.messages_received;
    }
  }
}

}  // namespace fabricsim::sim
