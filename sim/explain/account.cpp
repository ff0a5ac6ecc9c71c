#include "sim/explain/account.h"

#include <algorithm>
#include <cmath>

#include "sim/api/cause_rules.h"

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
    for (double most = 0; share != shares.end() && share->leg == index; ++share) {
      shown.lost_ps += share->lost_ps;
      if (share->lost_ps <= most) continue;
      most = share->lost_ps;
      shown.main_cause = {share->kind, places.representative(*share)};
    }
  }
  if (shown_.size() <= kMostLegsShown) return;
  std::ranges::stable_sort(shown_, std::greater{}, &Shown::lost_ps);
  shown_.resize(kMostLegsShown);
  std::ranges::sort(shown_, {}, [](const Shown& shown) { return shown.leg.span.from; });
}

std::vector<Findings::Loss> Account::close(Places& places, Findings::Step& step, Time least,
                                           double rounds) {
  std::map<CauseKind, std::vector<std::pair<PortIndex, Sum*>>> by_kind;
  std::map<CauseKind, double> lost_to;
  double lost = 0;
  for (auto& [key, sum] : sums_) {
    by_kind[key.first].emplace_back(key.second, &sum);
    lost_to[key.first] += sum.lost_ps / rounds;
    lost += sum.lost_ps / rounds;
  }
  if (lost > 0) scale_ = std::clamp((step.actual - least).real() / lost, 0.0, 1.0);

  step.ideal = step.actual;
  step.legs = legs_;
  std::vector<Findings::Loss> losses;
  const auto charge = [&](PortIndex place, const Share& share, double picoseconds) {
    const Time time{static_cast<std::int64_t>(picoseconds * scale_ / rounds)};
    step.ideal -= time;
    return losses.emplace_back(step.step, places.charge(step.job, place, share, time), time).place;
  };
  for (auto& [kind, sums] : by_kind) {
    if (lost_to[kind] * scale_ <
        least_notable_loss(kind, step.actual.real(), transfer_ps_ / rounds)) {
      continue;
    }
    std::ranges::stable_sort(sums, std::greater{},
                             [](const auto& each) { return each.second->lost_ps; });
    const std::span named = std::span{sums}.first(std::min(sums.size(), kPlacesPerKind));
    for (const auto& [place, sum] : named) sum->place = charge(place, sum->largest, sum->lost_ps);
    if (named.size() == sums.size()) continue;
    double rest = 0;
    for (const auto& [place, sum] : std::span{sums}.subspan(named.size())) rest += sum->lost_ps;
    const std::uint32_t elsewhere = charge(kNowhere, sums.back().second->largest, rest);
    for (const auto& [place, sum] : std::span{sums}.subspan(named.size())) sum->place = elsewhere;
  }
  return losses;
}

std::vector<Findings::Leg> Account::legs(const Recording& recording) const {
  std::vector<Findings::Leg> rows;
  for (const auto& [leg, lost_ps, main_cause] : shown_) {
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
    if (main_cause) {
      row.place = sums_.contains(*main_cause) ? sums_.at(*main_cause).place : row.place;
    }
    if (row.place) row.lost = Time{std::llround(lost_ps * scale_)};
  }
  return rows;
}

}  // namespace fabricsim::sim
