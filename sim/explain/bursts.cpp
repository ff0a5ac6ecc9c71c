#include "sim/explain/bursts.h"

#include <algorithm>
#include <map>

namespace fabricsim::sim {
namespace {

constexpr std::size_t kNicsSampled = 8;
// Of two cuts that are about equally full, the one at which packets waited is named, and then the
// one on the way up.
constexpr double kUnqueuedWeight = 0.9;
constexpr double kDownwardWeight = 0.95;

// Delayed legs that follow closely on each other.
class Burst {
 public:
  Burst(Recording& recording, std::span<const Leg> legs, std::span<Share> shares)
      : recording_{recording},
        legs_{legs},
        shares_{shares},
        span_{shares.front().span.from, shares.back().span.to},
        ideal_{span_.length()} {
    for (const Share& share : shares) ideal_ -= share.lost_ps;
  }

  // On an ideal fabric the latencies along the path would pass while the NICs send, and not on top.
  void overlap_latencies() {
    double behind_own = 0;
    for (const Share& share : shares_) behind_own += share.behind_own_ps;
    if (behind_own <= 0) return;
    // The bound keeps a small doubtful loss from growing into a cause.
    const double more = std::min({behind_own, ideal_ - sending_time(), span_.length() - ideal_});
    if (more <= 0) return;
    for (Share& share : shares_) share.lost_ps += more * share.behind_own_ps / behind_own;
    ideal_ -= more;
  }

  // Oversubscription is what even balancing would still have lost: the time that the narrowest
  // cut needs for its bytes, beyond the ideal. Collisions are what the hot links took beyond that.
  void separate_ratio_from_collisions(std::vector<Share>& added) {
    const auto [narrowest, even] = find_narrowest();
    const double by_ratio = std::max(0.0, even - ideal_);
    const double by_hash = std::max(0.0, hot_links_time() - std::max(even, ideal_));
    for (Share& share : shares_) {
      if (share.kind != CauseKind::ecmp_collision) continue;
      const bool by_chance =
          recording_.paths.are_hashed() && recording_.layout.cut_of(share.place).ports.size() > 1;
      if (narrowest != kNowhere) {
        const double part = by_chance ? by_ratio / std::max(1.0, by_ratio + by_hash) : 1;
        added.push_back(
            {CauseKind::oversubscription, narrowest, share.lost_ps * part, share.leg, span_});
        share.lost_ps *= 1 - part;
      } else if (is_evenly_loaded(share)) {
        share.lost_ps = 0;  // The ordinary queueing of a non-blocking fabric.
      }
    }
  }

 private:
  // Whether the link's load is even: by spraying, or by paths that give the link no more queue
  // pairs than the leg's NIC has.
  [[nodiscard]] bool is_evenly_loaded(const Share& share) const {
    if (recording_.subnet.config.balancer.traits == Reordering::constant) return true;
    if (recording_.paths.are_hashed()) return false;
    const NicId nic = recording_.subnet.nic_route(legs_[share.leg].subject).relay;
    const std::vector<float>& loads = recording_.paths.loads(recording_.paths.epoch_at(span_.to));
    const auto per_rate = [&](PortIndex port) {
      return loads[port] / recording_.layout.link_of(port).rate.real();
    };
    return per_rate(share.place) <= per_rate(recording_.layout.out_of(nic).ports.front());
  }

  // Returns the sending time of the busiest NIC, among a sample of the delayed legs' NICs.
  [[nodiscard]] double sending_time() const {
    double most = 0;
    const std::size_t stride = std::max<std::size_t>(1, shares_.size() / kNicsSampled);
    for (std::size_t each = 0; each < shares_.size(); each += stride) {
      const ConnectionPlan route = recording_.subnet.nic_route(legs_[shares_[each].leg].subject);
      if (route.queue_pair_count == 0) continue;
      const Cut& nic = recording_.layout.out_of(route.relay);
      const PortUse use = recording_.use_of(nic, span_);
      most = std::max(most, picoseconds_for(use.bytes - use.resent, nic.bits_per_second));
    }
    return most;
  }

  // Returns for how long the congested links were busy, each weighted by the time that it cost.
  [[nodiscard]] double hot_links_time() const {
    double busy = 0;
    double lost = 0;
    for (const Share& share : shares_) {
      if (share.kind != CauseKind::ecmp_collision) continue;
      const PortUse use = recording_.history.use_of(share.place, share.span);
      busy +=
          share.lost_ps * recording_.busy_ps(share.place, use, share.span) / share.span.length();
      lost += share.lost_ps;
    }
    return lost > 0 ? span_.length() * busy / lost : 0;
  }

  // Finds the fullest oversubscribed cut on the way. Returns its first port, and the time that it
  // needs for its bytes.
  [[nodiscard]] std::pair<PortIndex, double> find_narrowest() const {
    const Layout& layout = recording_.layout;
    std::map<PortIndex, double> weights;
    const auto consider = [&](PortIndex port, double weight) {
      const Cut& cut = layout.cut_of(port);
      if (cut.ratio <= 1) return;
      double& known = weights[cut.ports.front()];
      known = std::max(known,
                       weight * (layout.role_of(port) == Layout::Role::up ? 1 : kDownwardWeight));
    };
    for (const Share& share : shares_) {
      if (share.kind != CauseKind::ecmp_collision) continue;
      consider(share.place, 1);
      const Leg& leg = legs_[share.leg];
      for (const auto [port, part] : path_of(recording_, leg, direction_of(leg)).crossings) {
        consider(port, kUnqueuedWeight);
      }
    }
    std::pair<PortIndex, double> narrowest{kNowhere, 0};
    double most = 0;
    for (const auto& [port, weight] : weights) {
      const Cut& cut = layout.cut_of(port);
      const double need = picoseconds_for(recording_.use_of(cut, span_).bytes, cut.bits_per_second);
      if (need * weight <= most) continue;
      most = need * weight;
      // Other traffic, running faster than this, cannot make a cut narrower than it is built.
      narrowest = {port, std::min(need, cut.ratio_to_nics * ideal_)};
    }
    return narrowest;
  }

  Recording& recording_;
  std::span<const Leg> legs_;
  std::span<Share> shares_;
  Span span_;
  double ideal_;
};

bool ends_burst(const Share& one, const Share& next) {
  return (next.span.from - one.span.to).real() > std::max(one.span.length(), next.span.length()) ||
         one.kind == CauseKind::straggler || next.kind == CauseKind::straggler;
}

}  // namespace

void correct_bursts(Recording& recording, std::span<const Leg> legs, std::vector<Share>& shares) {
  std::vector<Share> added;
  for (auto first = shares.begin(); first != shares.end();) {
    auto last = std::adjacent_find(first, shares.end(), ends_burst);
    last += last == shares.end() ? 0 : 1;
    Burst burst{recording, legs, {first, last}};
    burst.overlap_latencies();
    burst.separate_ratio_from_collisions(added);
    first = last;
  }
  shares.insert(shares.end(), added.begin(), added.end());
  std::erase_if(shares, [](const Share& share) { return share.lost_ps <= 0; });
}

}  // namespace fabricsim::sim
