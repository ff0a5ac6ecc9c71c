#include "sim/explain/travel.h"

#include <algorithm>

namespace fabricsim::sim {
namespace {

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
  std::vector<double> taken(legs.size());
  for (const Share& share : shares) taken[share.leg] += share.lost_ps;
  bool waited_for_room = false;
  for (std::size_t index = 0; index < legs.size(); ++index) {
    const Leg& leg = legs[index];
    if (leg.kind == WaitKind::overrun) continue;
    const Job& job = *recording.jobs[recording.job_of(leg.subject)].job;
    if (job.structure() != Job::Structure::steps) return;
    const Time gap = leg.span.from - (index > 0 ? legs[index - 1].span.to : Time{});
    const Time handover =
        job.handover_time() + transmit_time(leg.size, recording.subnet.config.scale_up.rate);
    const Span span{leg.span.from - std::min(gap, handover), leg.span.to};
    Share share = travel_of(recording, leg, span, span.length() - taken[index]);
    share.leg = index;
    // A clear-to-send that follows on a message frees a full buffer, and does not begin a call.
    // With a larger buffer, neither it nor the message that it releases would have been waited for.
    waited_for_room =
        index > 0 && (leg.kind == WaitKind::clear_to_send
                          ? gap <= handover && legs[index - 1].kind != WaitKind::overrun
                          : waited_for_room && legs[index - 1].kind == WaitKind::clear_to_send);
    if (waited_for_room && share.kind == CauseKind::latency) share.kind = CauseKind::window;
    if (share.lost_ps > 0) shares.push_back(share);
  }
}

}  // namespace fabricsim::sim
