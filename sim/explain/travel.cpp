#include "sim/explain/travel.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace fabricsim::sim {
namespace {

// Follows a path, and finds the legs that a larger buffer would have taken off it.
class WindowWatch {
 public:
  explicit WindowWatch(std::optional<Bytes> full_slice) : full_slice_{full_slice} {}

  // `follows_on` says that the leg before it is of the same call. `next` is the leg after it.
  bool limits(const Leg& leg, bool follows_on, const Leg* next) {
    if (!follows_on) full_slices_.clear();
    // A clear-to-send within a call frees a slot of the buffer, and the next message has waited for
    // that. A larger buffer has no more slots, so it helps only if the messages fill theirs.
    const bool frees_full_slot =
        leg.kind == WaitKind::clear_to_send && follows_on && next != nullptr &&
        (full_slice_ ? next->size >= *full_slice_
                     : next->size >= kSmallestFullSlot && leg.span.to - leg.span.from >= kLongWay);
    if (std::exchange(awaits_room_, frees_full_slot) || awaits_room_) return true;
    // One loop of a ring passes a connection twice at most.
    constexpr int kPassesInOneLoop = 2;
    return leg.size == full_slice_ && ++full_slices_[leg.subject] > kPassesInOneLoop;
  }

 private:
  // The slots of trees and sends are of other sizes, and run short only over long ways.
  static constexpr Bytes kSmallestFullSlot = 64_KiB;
  static constexpr Time kLongWay = 10_us;

  std::optional<Bytes> full_slice_;
  bool awaits_room_ = false;
  std::map<ConnectionId, int> full_slices_;  // In this call so far.
};

PortIndex longest_link(const Layout& layout, const Path& path) {
  return std::ranges::max(
             path.crossings, {},
             [&](const Path::Crossing& crossing) { return layout.link_of(crossing.port).latency; })
      .port;
}

// `span` is the leg's, with the handover before it. `left` is what no other cause has taken of
// that.
Share travel_of(const Recording& recording, const Leg& leg, Span span, double left) {
  const Subnet& subnet = recording.subnet;
  const Path path = path_of(recording, leg, direction_of(leg));
  const double travel = latency_of(recording, leg, path) + (leg.span.from - span.from).real();
  const PortIndex server = place_of_server(recording, subnet.plan.connections[leg.subject].source);
  Share share{.kind = CauseKind::latency, .place = server, .span = leg.span};
  if (path.crossings.empty()) {
    // The longer that it queued, the busier was its link meanwhile.
    const double best = travel + sending_time(subnet, recording.layout, leg.subject, leg.size);
    share.lost_ps = travel * std::min(1.0, best / std::max(1.0, span.length()));
    return share;
  }
  const Cut& nic = recording.layout.out_of(subnet.nic_route(leg.subject).relay);
  if (recording.connection(leg.subject).is_misplaced) {
    share.kind = CauseKind::placement;
    share.lost_ps = left * (1 - (nic.bits_per_second / subnet.config.scale_up.rate.real()));
    return share;
  }
  share.place = longest_link(recording.layout, path);
  share.lost_ps = std::min(
      travel, left - picoseconds_for(recording.use_of(nic, span).bytes, nic.bits_per_second));
  return share;
}

}  // namespace

void add_travel(const Recording& recording, std::span<const Leg> legs, std::vector<Share>& shares) {
  const auto first =
      std::ranges::find_if(legs, [](const Leg& leg) { return leg.kind != WaitKind::overrun; });
  if (first == legs.end()) return;
  const Job& job = *recording.jobs[recording.job_of(first->subject)].job;
  if (job.structure() != Job::Structure::steps) return;
  const Forwarding forwarding = job.forwarding();
  std::vector<double> taken(legs.size());
  for (const Share& share : shares) taken[share.leg] += share.lost_ps;

  WindowWatch window{forwarding.full_slice};
  for (std::size_t index = 0; index < legs.size(); ++index) {
    const Leg& leg = legs[index];
    if (leg.kind == WaitKind::overrun) continue;
    const Leg* const before = index > 0 ? &legs[index - 1] : nullptr;
    const Time gap = leg.span.from - (before != nullptr ? before->span.to : Time{});
    // A thread block may have to finish another slice first.
    const Time handover =
        forwarding.latency + Time{std::llround(2 * leg.size.real() * forwarding.ps_per_byte)};
    const Span span{leg.span.from - std::min(gap, handover), leg.span.to};
    Share share = travel_of(recording, leg, span, span.length() - taken[index]);
    share.leg = index;
    const bool follows_on =
        before != nullptr && before->kind != WaitKind::overrun &&
        gap <= handover + Time{std::llround(2 * before->size.real() * forwarding.ps_per_byte)};
    const Leg* const next = index + 1 < legs.size() ? &legs[index + 1] : nullptr;
    if (window.limits(leg, follows_on, next) && share.kind == CauseKind::latency) {
      share.kind = CauseKind::window;
    }
    if (share.lost_ps > 0) shares.push_back(share);
  }
}

}  // namespace fabricsim::sim
