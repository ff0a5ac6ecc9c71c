#include "sim/engine/window_plan.h"

#include <algorithm>
#include <bit>
#include <boost/pending/disjoint_sets.hpp>
#include <span>
#include <utility>

namespace fabricsim::sim {
namespace {

// Longer windows gain nothing, and their inboxes outgrow the cache.
constexpr Time kLongestWindow{1 << 20};

// The cost of a packet beyond that of the fast path, in multiples of it. These choose between two
// ways to the same result, so they affect speed only. A packet in a group goes through a heap.
constexpr double kGroupCost = 2;
// At this length, starting and ending windows costs as much as running them.
constexpr Time kBreakEvenWindow = 100_ns;

// `couplings` are sorted by their least delay.
Time cheapest_window(std::span<const Coupling> couplings, std::size_t units, Time longest) {
  std::vector<std::size_t> degree(units);
  for (const Coupling& coupling : couplings) {
    ++degree[coupling.first];
    ++degree[coupling.second];
  }
  const auto all_ports = static_cast<double>(std::max<std::size_t>(1, 2 * couplings.size()));
  std::size_t grouped_ports = 0;
  Time best = longest;
  double best_cost = std::numeric_limits<double>::infinity();
  const auto consider = [&](Time window) {
    const double cost = (kGroupCost * static_cast<double>(grouped_ports) / all_ports) +
                        (kBreakEvenWindow.real() / window.real());
    if (cost >= best_cost) return;
    best_cost = cost;
    best = window;
  };
  for (const Coupling& coupling : couplings) {
    if (coupling.least >= longest) break;
    consider(coupling.least);
    grouped_ports += std::exchange(degree[coupling.first], 0);
    grouped_ports += std::exchange(degree[coupling.second], 0);
  }
  consider(longest);
  return best;
}

void form_groups(std::span<const Coupling> couplings, WindowPlan& plan) {
  const std::size_t units = plan.group_of.size();
  boost::disjoint_sets_with_storage<> sets{units};
  std::vector<bool> grouped(units);
  for (const Coupling& coupling : couplings) {
    if (coupling.least >= plan.window) continue;
    sets.union_set(coupling.first, coupling.second);
    grouped[coupling.first] = grouped[coupling.second] = true;
  }
  for (UnitId unit = 0; unit < units; ++unit) {
    if (!grouped[unit]) continue;
    std::uint32_t& group = plan.group_of[sets.find_set(unit)];
    if (group == WindowPlan::kAlone) {
      group = static_cast<std::uint32_t>(plan.groups.size());
      plan.groups.emplace_back();
    }
    plan.group_of[unit] = group;
    plan.groups[group].push_back(unit);
  }
}

// A unit stands at the mean place of its neighbours of lower number. Servers come first, so a leaf
// stands among its servers, and a pod's spines among its leaves. A group stands together.
std::vector<UnitId> line_up(std::span<const Coupling> couplings, const WindowPlan& plan) {
  std::vector<std::pair<UnitId, UnitId>> downward;
  for (const Coupling& link : couplings) {
    downward.emplace_back(std::max(link.first, link.second), std::min(link.first, link.second));
  }
  std::ranges::sort(downward);
  std::vector<std::pair<double, UnitId>> places;
  auto link = downward.begin();
  for (UnitId unit = 0; unit < plan.group_of.size(); ++unit) {
    double sum = 0;
    double count = 0;
    for (; link != downward.end() && link->first == unit; ++link, ++count) {
      sum += link->second < unit ? places[link->second].first : unit;
    }
    places.emplace_back(count > 0 ? sum / count : unit, unit);
  }
  std::ranges::sort(places);
  std::vector<UnitId> line;
  for (const auto& [place, unit] : places) {
    const std::uint32_t group = plan.group_of[unit];
    if (group == WindowPlan::kAlone) {
      line.push_back(unit);
    } else if (plan.groups[group].front() == unit) {
      line.insert(line.end(), plan.groups[group].begin(), plan.groups[group].end());
    }
  }
  return line;
}

int inlet_bits_of(const Lookahead& lookahead) {
  return static_cast<int>(std::bit_width(lookahead.most_inlets - 1));
}

}  // namespace

Time choose_window(std::span<const Lookahead> lookaheads) {
  std::vector<Coupling> couplings;
  UnitId units = 0;
  Time longest = kLongestWindow;
  for (const Lookahead& lookahead : lookaheads) {
    for (const auto& [first, second, least, most] : lookahead.couplings) {
      couplings.push_back({units + first, units + second, least, most});
    }
    units += static_cast<UnitId>(lookahead.units);
    const Time fits_key{std::int64_t{1} << (32 - inlet_bits_of(lookahead))};
    longest = std::min({longest, fits_key, lookahead.control_latency});
  }
  std::ranges::sort(couplings, {}, &Coupling::least);
  return cheapest_window(couplings, units, longest);
}

WindowPlan plan_windows(const Lookahead& lookahead, Time window) {
  const std::span<const Coupling> couplings = lookahead.couplings;
  WindowPlan plan;
  plan.window = window;
  plan.inlet_bits = inlet_bits_of(lookahead);

  Time farthest;
  for (const Coupling& coupling : couplings) farthest = std::max(farthest, coupling.most);
  const auto windows_ahead = divide_up(farthest.count(), plan.window.count());
  plan.ring_size = std::clamp<std::size_t>(std::bit_ceil<std::size_t>(windows_ahead + 1), 2,
                                           WindowPlan::kLargestRing);

  plan.group_of.assign(lookahead.units, WindowPlan::kAlone);
  form_groups(couplings, plan);
  plan.line = line_up(couplings, plan);
  return plan;
}

}  // namespace fabricsim::sim
