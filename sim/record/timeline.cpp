#include "sim/record/timeline.h"

#include <algorithm>
#include <utility>

#include "sim/base/random.h"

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

Timeline::Timeline(const Subnet& subnet, const Trace& trace, const Layout& layout,
                   FirstNumbers first, TimelineSamples& samples)
    : subnet_{subnet},
      trace_{trace},
      layout_{layout},
      first_{first},
      samples_{samples},
      held_since_(layout.port_count(), kNotReached) {}

// Both ends of a message have the same draw, and no two messages of a run do.
std::uint64_t Timeline::draw_of(const Mark& end) const {
  return scramble(~((std::uint64_t{first_.connection + end.subject} << 32) | end.number));
}

void Timeline::add(const ServerLog& log) {
  for (const auto& [start, released_by, bytes] : log.actions) {
    if (start.kind != WaitKind::data || !trace_.connections[start.subject].is_network) continue;
    const std::uint64_t draw = draw_of(start);
    if (draw > samples_.sends.highest_draw()) continue;
    const ConnectionPlan route = subnet_.nic_route(start.subject);
    samples_.sends.offer(draw, {.job = first_.job + trace_.connections[start.subject].job,
                                .source = route.source,
                                .destination = route.destination,
                                .size = Bytes{bytes},
                                .start = start.at,
                                .finish = kNotReached});
  }
  for (const Mark& arrival : log.arrivals) samples_.arrivals.offer(draw_of(arrival), arrival.at);
  samples_.transfers_in_run += std::ssize(log.arrivals);
}

void Timeline::add(std::span<const Incident> incidents) {
  for (const auto& [at, kind, port, node] : incidents) {
    const PortIndex held = layout_.opposite(layout_.index_of({node, port}));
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
  for (PortIndex port = 0; port < held_since_.size(); ++port) close_hold(port, kNotReached);
}

}  // namespace fabricsim::sim
