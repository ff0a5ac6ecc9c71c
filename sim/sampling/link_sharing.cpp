#include "sim/sampling/link_sharing.h"

#include <algorithm>
#include <cmath>

namespace fabricsim::sim {
namespace {

// From this load on, several streams on a link build a queue.
constexpr double kCrowdedLoad = 0.9;
// One stream crowds a link only if it wants clearly more than the link has.
constexpr double kOverload = 1.02;
// A smaller change of speed than this is not passed on.
constexpr double kLeastChange = 0.002;

}  // namespace

LinkSharing::Slot LinkSharing::start(Time now, const Stream& stream, double mark) {
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<Slot>(streams_.size()));
    streams_.emplace_back();
  }
  const Slot slot = free_slots_.back();
  free_slots_.pop_back();
  Running& running = streams_[slot];
  running = {.stream = stream,
             .mark = mark,
             .speed = 1 / stream.alone_ps,
             .since = now,
             .looked_at = now,
             .life = running.life,
             .event = running.event};
  if (stream.keeps_to_links) {
    running.claim = 1 / std::min({1.0, stream.factors[2], stream.factors[3]});
    for (double& factor : running.stream.factors) factor = std::max(factor, 1.0);
  }
  bool meets_crowd = false;
  for (const Demand& demand : stream.demands) {
    Link& link = links_[demand.link];
    link.offered += demand.busy_ps * running.speed;
    link.weight += demand.weight * running.claim;
    link.kinds += stream.kind;
    ++link.streams;
    count_use(running, demand, link, 1);
    meets_crowd = meets_crowd || link.streams > 1 || link.offered > 1;
    if (link.streams == 2 || (link.streams > 2 && link.offered > kCrowdedLoad)) {
      wake_watchers(now, link);
    }
  }
  // Streams that start together all count from their start.
  plan_next(now, slot, meets_crowd && look(now, slot) ? std::optional{now} : std::nullopt);
  return slot;
}

void LinkSharing::go_on(Slot slot, double mark) {
  Running& running = streams_[slot];
  running.mark = mark;
  plan_next(running.since, slot, running.since);
}

StreamHistory LinkSharing::stop(Time now, Slot slot) {
  Running& running = streams_[slot];
  advance(running, now);
  ++running.life;
  ++running.event;
  free_slots_.push_back(slot);
  for (const Demand& demand : running.stream.demands) {
    Link& link = links_[demand.link];
    if (--link.streams == 0) {
      // This also clears the errors of rounding.
      link.offered = link.weight = link.bound_weight = link.other_load = 0;
      link.kinds = 0;
      link.watchers.clear();
      continue;
    }
    if (link.streams == 1 || link.offered > kCrowdedLoad) wake_watchers(now, link);
    count_use(running, demand, link, -1);
    link.offered -= demand.busy_ps / running.stream.alone_ps;
    link.weight -= demand.weight * running.claim;
    link.kinds -= running.stream.kind;
  }
  return running.history;
}

Time LinkSharing::next_time() {
  while (!events_.empty() && events_.top().number != streams_[events_.top().slot].event) {
    events_.pop();
  }
  return events_.empty() ? kEndOfTime : events_.top().time;
}

std::optional<LinkSharing::Slot> LinkSharing::step() {
  const auto [now, slot, number] = events_.top();
  events_.pop();
  Running& running = streams_[slot];
  if (running.changed_at && running.looked_at < now) {
    advance(running, *running.changed_at);
    // Where its speed has changed, it is likely to change again, and to look is cheaper than to
    // watch.
    const bool has_changed = look(now, slot);
    plan_next(now, slot,
              has_changed ? std::optional{now + (between_looks(running) / 2)} : std::nullopt);
    return std::nullopt;
  }
  advance(running, now);
  return slot;
}

void LinkSharing::advance(Running& running, Time now) {
  const auto crowding = static_cast<std::size_t>(running.crowding);
  const double span = (now - running.since).real();
  const double work =
      std::min(running.stream.work, span * running.speed / running.stream.factors[crowding]);
  running.stream.work -= work;
  running.history.work[crowding] += work;
  running.history.picoseconds[crowding] += span;
  running.since = now;
}

void LinkSharing::count_use(const auto& use, const Demand& demand, Link& link, double sign) {
  if (demand.link == use.bottleneck) {
    link.bound_weight += sign * demand.weight * use.claim;
  } else {
    link.other_load += sign * demand.busy_ps * use.speed;
  }
}

// A full link offers a stream what it would get if it were held back there: its part of what the
// streams that are held back elsewhere leave, and at least its part of the whole.
LinkSharing::Offer LinkSharing::lowest_offer(const Running& running) const {
  Offer lowest{.speed = 1 / running.stream.alone_ps};
  for (const Demand& demand : running.stream.demands) {
    const Link& link = links_[demand.link];
    if (link.streams > 1) lowest.crowding = std::max(lowest.crowding, Crowding::light);
    if (link.offered <= kCrowdedLoad) continue;
    if (link.streams > 1 || link.offered > kOverload) {
      const bool is_alike = link.kinds == link.streams * running.stream.kind;
      lowest.crowding =
          std::max(lowest.crowding, is_alike ? Crowding::own_kind : Crowding::other_kinds);
    }
    if (link.offered <= 1) continue;
    const bool is_bound = demand.link == running.bottleneck;
    const double left = 1 - link.other_load + (is_bound ? 0 : demand.busy_ps * running.speed);
    const double weight = demand.weight * running.claim;
    const double sharers = std::max(link.bound_weight + (is_bound ? 0 : weight), weight);
    const double speed =
        std::max(left / sharers, 1 / std::max(link.weight, weight)) * weight / demand.busy_ps;
    if (speed >= lowest.speed) continue;
    lowest.speed = speed;
    lowest.bottleneck = demand.link;
  }
  return lowest;
}

bool LinkSharing::look(Time now, Slot slot) {
  Running& running = streams_[slot];
  const Offer offer = lowest_offer(running);
  const bool changes = std::abs(offer.speed - running.speed) > kLeastChange * running.speed;
  running.crowding = offer.crowding;
  running.looked_at = now;
  if (!changes && offer.bottleneck == running.bottleneck) return false;
  const Use before{running.speed, running.bottleneck, running.claim};
  running.speed = offer.speed;
  running.bottleneck = offer.bottleneck;
  running.changed_at = now;  // So it does not wake itself.
  for (const Demand& demand : running.stream.demands) {
    Link& link = links_[demand.link];
    count_use(before, demand, link, -1);
    count_use(running, demand, link, 1);
    if (changes && link.offered > 1) wake_watchers(now, link);
  }
  return changes;
}

// Returns a share of the geometric mean of its lengths alone and at its present speed.
Time LinkSharing::between_looks(const Running& running) const {
  const double work = running.stream.work + running.history.all_work();
  const double length = work * std::sqrt(running.stream.alone_ps / running.speed);
  return Time{1 + std::llround(std::min(length / looks_, kEndOfTime.real()))};
}

void LinkSharing::plan_next(Time now, Slot slot, std::optional<Time> expected_change) {
  Running& running = streams_[slot];
  const double factor = running.stream.factors[static_cast<std::size_t>(running.crowding)];
  const double span = (running.stream.work - running.mark) * factor / running.speed;
  const Time reached = std::clamp(
      running.since + Time{std::llround(std::min(span, kEndOfTime.real()))}, now, kEndOfTime);
  running.changed_at.reset();
  if (!expected_change) {
    for (const Demand& demand : running.stream.demands) {
      if (links_[demand.link].woken >= running.watched) watch(links_[demand.link], slot);
    }
    running.watched = ++ticks_;
  } else if (const Time next_look = now + between_looks(running); next_look < reached) {
    running.changed_at = expected_change;
    return schedule(next_look, slot);
  }
  schedule(reached, slot);
}

void LinkSharing::watch(Link& link, Slot slot) {
  if (link.watchers.size() > (2 * link.streams) + 8) {
    std::erase_if(link.watchers, [&](const Watcher& watcher) {
      return streams_[watcher.slot].life != watcher.life;
    });
  }
  link.watchers.push_back({slot, streams_[slot].life});
}

void LinkSharing::wake_watchers(Time now, Link& link) {
  if (link.watchers.empty()) return;
  for (const auto [slot, life] : link.watchers) {
    Running& running = streams_[slot];
    if (running.life != life || running.changed_at) continue;
    running.changed_at = now;
    const Time next_look = running.looked_at + between_looks(running);
    if (next_look < running.due) schedule(std::max(now, next_look), slot);
  }
  link.watchers.clear();
  link.woken = ++ticks_;
}

void LinkSharing::schedule(Time time, Slot slot) {
  Running& running = streams_[slot];
  running.due = time;
  events_.push({time, slot, ++running.event});
}

}  // namespace fabricsim::sim
