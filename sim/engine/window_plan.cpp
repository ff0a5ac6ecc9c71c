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
constexpr std::size_t kLargestRing = 64;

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
    if (coupling.least >= plan.window) break;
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

}  // namespace

WindowPlan plan_windows(const Lookahead& lookahead) {
  std::vector<Coupling> couplings = lookahead.couplings;
  std::ranges::stable_sort(couplings, {}, &Coupling::least);

  WindowPlan plan;
  plan.inlet_bits = static_cast<int>(std::bit_width(lookahead.most_inlets - 1));
  const Time fits_key{std::int64_t{1} << (32 - plan.inlet_bits)};
  plan.window = cheapest_window(couplings, lookahead.units,
                                std::min({kLongestWindow, fits_key, lookahead.message_latency}));

  Time farthest;
  for (const Coupling& coupling : couplings) farthest = std::max(farthest, coupling.most);
  const auto windows_ahead = divide_up(farthest.count(), plan.window.count());
  plan.ring_size =
      std::clamp<std::size_t>(std::bit_ceil<std::size_t>(windows_ahead + 1), 2, kLargestRing);

  plan.group_of.assign(lookahead.units, WindowPlan::kAlone);
  form_groups(couplings, plan);
  return plan;
}

}  // namespace fabricsim::sim
