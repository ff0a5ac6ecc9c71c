#include "tools/study/search_plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scenarios/plan/fabrics.h"
#include "scenarios/plan/hardware.h"

namespace fabricsim::tools {
namespace {

using scenarios::Override;
using scenarios::Value;

Override search_setting(const std::string& key, const std::string& yaml) {
  return {.key = key,
          .value = parse_yaml(yaml, scenarios::Origin::of("search", scenarios::kVaryLayer))};
}

std::optional<topology::Layout> layout_if_possible(const topology::Design& design) {
  try {
    return lay_out(design);
  } catch (const topology::DesignError&) {
    return std::nullopt;
  }
}

// Returns the design of the scenario's fabric, with its leaves changed to 1:1.
topology::Design non_blocking_design(Value document) {
  apply(document, search_setting("fabric.oversubscription", "1"));
  const scenarios::Scenario scenario = read_scenario(std::move(document));
  const scenarios::NetworkSpec& network = scenario.networks.front();
  if (network.wiring) {
    scenario.reject("fabric", {"file"}, "search changes a design, and cannot change a wiring file");
  }
  if (network.design.wiring == topology::Wiring::rail_only && !network.design.rail_spines) {
    scenario.reject("fabric", {"wiring"}, "has no spines, so there is nothing to search for");
  }
  if (hardware_of(build_networks(scenario)).oversubscription == 0) {
    scenario.reject("fabric", {"servers"},
                    "the servers need no spines, so there is nothing to search for");
  }
  topology::Design design = network.design;
  design.servers = network.extras.servers.value_or(0);
  return design;
}

std::vector<Candidate> candidates_for(const topology::Design& full, SearchTarget target,
                                      bool fail_spine, bool is_impaired) {
  const topology::Layout layout = lay_out(full);
  const auto candidate_for = [&](const topology::Layout& each) {
    const double down =
        static_cast<double>(each.fullest_leaf_downlinks) * full.nic_link.rate.real();
    return Candidate{.uplinks = each.leaf_uplinks,
                     .spines = each.spines_per_block,
                     .oversubscription =
                         down / (static_cast<double>(each.leaf_uplinks) * full.uplink.rate.real())};
  };
  std::vector<Candidate> candidates{candidate_for(layout)};
  for (std::int64_t uplinks = layout.leaf_uplinks - (is_impaired ? 0 : 1); uplinks > 0; --uplinks) {
    topology::Design design = full;
    design.leaf_uplinks = uplinks;
    // One spine must survive a failure. Left unset, `spines` would be the fewest that fit.
    if (full.spines || fail_spine) design.spines = std::min(layout.spines_per_block, uplinks);
    if (target == SearchTarget::spines) {
      // Whole spines are removed, so each remaining spine keeps its number of links to each leaf.
      if (uplinks * layout.spines_per_block % layout.leaf_uplinks != 0) continue;
      design.spines = uplinks * layout.spines_per_block / layout.leaf_uplinks;
    }
    const std::optional<topology::Layout> thinner = layout_if_possible(design);
    if (!thinner || (fail_spine && thinner->spines_per_block == 1)) continue;
    candidates.push_back(candidate_for(*thinner));
  }
  return candidates;
}

}  // namespace

SearchPlan plan_search(Value document, SearchTarget target, bool fail_spine,
                       std::optional<std::int64_t> seeds) {
  document.erase("sweep.vary");
  document.erase("sweep.together");
  const topology::Design full = non_blocking_design(document);
  const Value* const own_failures = document.find("failures");
  const bool has_failures =
      fail_spine || (own_failures != nullptr && !own_failures->children.empty());
  const topology::Ratio pods = full.pod_oversubscription;
  const bool has_oversubscribed_pods = full.leaves_per_pod && pods.down > pods.up;
  const bool is_impaired = has_failures || has_oversubscribed_pods;
  std::vector<Candidate> candidates = candidates_for(full, target, fail_spine, is_impaired);

  const auto axis = [&](const std::string& key, const auto& value_of) {
    std::vector<std::string> values;
    values.reserve(candidates.size());
    for (const Candidate& candidate : candidates) {
      values.push_back(fmt::to_string(value_of(candidate)));
    }
    return search_setting(key, fmt::format("[{}]", fmt::join(values, ", ")));
  };
  std::vector<Override> axes{axis("fabric.leaf_uplinks", std::mem_fn(&Candidate::uplinks)),
                             axis("fabric.spines", std::mem_fn(&Candidate::spines))};
  const auto baseline_or_other = [&](const std::string& first, const std::string& others) {
    return [&, first, others](const Candidate& each) {
      return &each == candidates.data() ? first : others;
    };
  };
  if (has_oversubscribed_pods) {
    axes.push_back(axis("fabric.pod_oversubscription",
                        baseline_or_other("1", fmt::format("'{}:{}'", pods.down, pods.up))));
  }
  if (has_failures) {
    axes.push_back(
        axis("failures", baseline_or_other("[]", fail_spine ? "[{at: 0us, spine: 0}]" : "[]")));
    for (Value& list : std::span{axes.back().value.children}.subspan(1)) {
      if (own_failures != nullptr) {
        list.children.insert(list.children.begin(), own_failures->children.begin(),
                             own_failures->children.end());
      }
    }
  }
  Value together = search_setting("", "[]").value;
  for (const Override& each : axes) {
    together.children.push_back(Value::scalar(each.key, together.origin));
  }
  return {.candidates = std::move(candidates),
          .is_impaired = is_impaired,
          .plan = scenarios::SweepPlan{std::move(document), axes, seeds, {together}}};
}

}  // namespace fabricsim::tools
