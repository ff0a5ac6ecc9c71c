#include "sim/explain/account.h"

#include <algorithm>
#include <cmath>

namespace fabricsim::sim {

void Account::add_share(const Places& places, const Share& share) {
  Sum& sum = sums_[{share.kind, places.representative(share)}];
  sum.lost_ps += share.lost_ps;
  if (share.lost_ps > sum.largest.lost_ps) sum.largest = share;
}

void Account::add_path(const Places& places, std::span<const Leg> legs,
                       std::span<const Share> shares) {
  for (const Leg& leg : legs) {
    if (leg.kind != WaitKind::overrun) add_transfer_time(leg.span.length());
  }
  for (const Share& share : shares) add_share(places, share);
  show_path(places, legs, shares);
}

void Account::show_path(const Places& places, std::span<const Leg> legs,
                        std::span<const Share> shares) {
  legs_ += std::ssize(legs);
  auto share = shares.begin();
  for (std::size_t index = 0; index < legs.size(); ++index) {
    Shown& shown = shown_.emplace_back(legs[index]);
    for (; share != shares.end() && share->leg == index; ++share) {
      Part& part = Claims::is_for_travel(share->kind) ? shown.travel : shown.delays;
      part.lost_ps += share->lost_ps;
      if (share->lost_ps <= part.largest_ps) continue;
      part.largest_ps = share->lost_ps;
      part.main_cause = {share->kind, places.representative(*share)};
    }
  }
  if (shown_.size() <= kMostLegsShown) return;
  std::ranges::stable_sort(shown_, std::greater{}, [](const Shown& shown) {
    return shown.delays.lost_ps + shown.travel.lost_ps;
  });
  shown_.resize(kMostLegsShown);
  std::ranges::sort(shown_, {}, [](const Shown& shown) { return shown.leg.span.from; });
}

Claims Account::claims(double rounds) const {
  Claims claims;
  for (const auto& [key, sum] : sums_) claims.add(key.first, sum.lost_ps / rounds);
  return claims;
}

Time Account::claimed() const { return Time{std::llround(claims(1).for_delays())}; }

std::vector<Findings::Loss> Account::close(Places& places, Findings::Step& step, double rounds) {
  step.ideal = std::clamp(step.ideal, Time{}, step.actual);
  step.legs = legs_;
  step.in_transfers = Time{std::llround(transfer_ps_ / rounds)};
  const Claims all = claims(rounds);
  for (const auto& [key, sum] : sums_) granted_[key.first] = all.share_granted(key.first, step);
  std::vector<Findings::Loss> losses = charge(places, step, rounds);
  Time left = step.actual - step.ideal;
  for (const Findings::Loss& loss : losses) left -= loss.lost;
  left = absorb_rounding(losses, left);
  if (left > Time{}) losses.push_back({step.step, places.unexplained(step.job), left});
  return losses;
}

std::vector<Findings::Loss> Account::close_as_claimed(Places& places, Findings::Step& step) {
  step.ideal = std::max(Time{}, step.actual - claimed());
  step.legs = legs_;
  step.in_transfers = Time{std::llround(transfer_ps_)};
  for (const auto& [key, sum] : sums_) granted_[key.first] = 1;
  return charge(places, step, 1);
}

std::vector<Findings::Loss> Account::charge(Places& places, const Findings::Step& step,
                                            double rounds) {
  std::map<CauseKind, std::vector<std::pair<PortIndex, Sum*>>> by_kind;
  for (auto& [key, sum] : sums_) {
    if (granted_[key.first] > 0) by_kind[key.first].emplace_back(key.second, &sum);
  }
  std::vector<Findings::Loss> losses;
  const auto charge_place = [&](PortIndex place, const Share& share, double picoseconds) {
    const Time time{static_cast<std::int64_t>(picoseconds * granted_[share.kind] / rounds)};
    return losses.emplace_back(step.step, places.charge(step.job, place, share, time), time).place;
  };
  for (auto& [kind, sums] : by_kind) {
    std::ranges::stable_sort(sums, std::greater{},
                             [](const auto& each) { return each.second->lost_ps; });
    const std::span named = std::span{sums}.first(std::min(sums.size(), kPlacesPerKind));
    for (const auto& [place, sum] : named) {
      sum->place = charge_place(place, sum->largest, sum->lost_ps);
    }
    if (named.size() == sums.size()) continue;
    double rest = 0;
    for (const auto& [place, sum] : std::span{sums}.subspan(named.size())) rest += sum->lost_ps;
    const std::uint32_t elsewhere = charge_place(kNowhere, sums.back().second->largest, rest);
    for (const auto& [place, sum] : std::span{sums}.subspan(named.size())) sum->place = elsewhere;
  }
  return losses;
}

std::vector<Findings::Leg> Account::legs(const Recording& recording) const {
  std::vector<Findings::Leg> rows;
  for (const auto& [leg, delays, travel] : shown_) {
    Findings::Leg& row = rows.emplace_back();
    row.kind = leg.kind;
    row.source = row.destination = leg.subject;
    if (leg.kind != WaitKind::overrun) {
      const ConnectionPlan route = recording.subnet.nic_route(leg.subject);
      row.source = route.source;
      row.destination = route.destination;
      if (direction_of(leg) == Direction::replies) std::swap(row.source, row.destination);
    }
    row.size = leg.size;
    row.start = leg.span.from;
    row.finish = leg.span.to;
    Time most;
    for (const Part& part : {delays, travel}) {
      const auto sum = part.main_cause ? sums_.find(*part.main_cause) : sums_.end();
      if (sum == sums_.end() || !sum->second.place) continue;
      const Time lost{std::llround(part.lost_ps * granted_.at(sum->first.first))};
      row.lost += lost;
      if (lost >= std::exchange(most, lost)) row.place = sum->second.place;
    }
  }
  return rows;
}

}  // namespace fabricsim::sim
