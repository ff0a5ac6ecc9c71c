#include "sim/record/timeline.h"

#include <algorithm>
#include <utility>

namespace fabricsim::sim {

void TimelineSamples::move_to(Findings& findings) {
  const auto arrived = arrivals.take();
  auto arrival = arrived.begin();
  for (const auto& [draw, send] : sends.take()) {
    if (arrival == arrived.end() || arrival->draw != draw) continue;
    findings.transfers.emplace_back(send).finish = arrival++->row;
  }
  std::ranges::stable_sort(findings.transfers, {}, &Findings::Transfer::start);
  findings.holds = holds.take_by(&Findings::Hold::start);
  findings.transfers_in_run = transfers_in_run;
  findings.holds_in_run = holds_in_run;
}

Timeline::Timeline(Scene& scene, FirstNumbers first, TimelineSamples& samples)
    : scene_{scene},
      first_{first},
      samples_{samples},
      held_since_(scene.layout.port_count(), kNotReached) {
  for (Trail& trail : scene.endpoints.trails) {
    trail.first_connection = first.connection;
    trail.highest_draw = samples.sends.highest_draw();
  }
}

void Timeline::take_messages() {
  Endpoints& endpoints = scene_.endpoints;
  for (Trail& trail : endpoints.trails) {
    for (const auto& [start, size] : trail.sampled_sends) {
      const ConnectionPlan& route = endpoints.plan.connections[start.subject];
      samples_.sends.offer(trail.draw_of(start),
                           {.job = first_.job + endpoints.connections[start.subject].job,
                            .source = route.source,
                            .destination = route.destination,
                            .size = size,
                            .start = start.at,
                            .finish = kNotReached});
    }
    for (const Mark& arrival : trail.sampled_arrivals) {
      samples_.arrivals.offer(trail.draw_of(arrival), arrival.at);
    }
    trail.sampled_sends.clear();
    trail.sampled_arrivals.clear();
    trail.highest_draw = samples_.sends.highest_draw();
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
