#include "topology/design/design.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <string_view>
#include <vector>

#include "sim/base/format.h"

namespace fabricsim::topology {
namespace {

constexpr auto kMaxPorts = static_cast<std::int64_t>(sim::kMaxPorts);

std::string exact_ratio(Int128 down, Int128 up) {
  const Int128 common = std::gcd(static_cast<std::int64_t>(down), static_cast<std::int64_t>(up));
  return fmt::format("\"{}:{}\"", down / common, up / common);
}

// The inputs from which uplinks_for() computes a switch's uplinks. `key` is the scenario key that
// an error names.
struct Tier {
  const char* key;
  std::string_view name;
  std::int64_t downlinks;
  Rate down_rate;
  Rate up_rate;
  bool is_part_filled = false;
};

std::int64_t uplinks_for(const Tier& tier, Ratio ratio) {
  const Int128 capacity = Int128{tier.downlinks} * tier.down_rate.count();
  const Int128 needed = capacity * ratio.up;
  const Int128 each = Int128{ratio.down} * tier.up_rate.count();
  const double count = static_cast<double>(needed) / static_cast<double>(each);
  const std::string arithmetic =
      fmt::format("{} downlinks of {} at {} need {:.6g} uplinks of {} per {}", tier.downlinks,
                  readable(tier.down_rate),
                  readable_ratio(static_cast<double>(ratio.down) / static_cast<double>(ratio.up)),
                  count, readable(tier.up_rate), tier.name);
  if (count > static_cast<double>(kMaxPorts)) {
    throw DesignError{tier.key,
                      fmt::format("{}; a switch can have {} ports", arithmetic, kMaxPorts)};
  }
  const auto fewer = static_cast<std::int64_t>(needed / each);
  if (needed % each == 0) return fewer;
  // A part-filled switch that must be non-blocking has its uplinks rounded up.
  if (tier.is_part_filled && ratio.down <= ratio.up) return fewer + 1;
  const auto option = [&](std::int64_t uplinks) {
    return fmt::format("{} ({})", exact_ratio(capacity, Int128{uplinks} * tier.up_rate.count()),
                       counted(uplinks, "uplink"));
  };
  throw DesignError{tier.key,
                    fmt::format("{}, not a whole number; the nearest that fit: {}{}", arithmetic,
                                option(fewer + 1), fewer > 0 ? " or " + option(fewer) : "")};
}

std::int64_t divisor_at_least(std::int64_t number, std::int64_t least) {
  while (number % least != 0) ++least;
  return least;
}

void lay_out_leaves(const Design& design, Layout& layout) {
  // ToR fills one row of leaves with all NICs, and rail wiring fills one row for each rail.
  const std::int64_t rows = design.wiring == Wiring::tor ? 1 : design.nics_in_server();
  const std::int64_t nics_per_row = design.servers * design.nics_in_server() / rows;
  const std::int64_t storage_nics = design.storage_servers * design.nics_per_storage_server;
  layout.compute_leaves =
      design.leaves_per_nic() * rows * divide_up(nics_per_row, design.leaf_downlinks);
  layout.leaves = layout.compute_leaves +
                  (design.leaves_per_nic() * divide_up(storage_nics, design.leaf_downlinks));
  layout.fullest_leaf_downlinks =
      std::min(design.leaf_downlinks, std::max(nics_per_row, storage_nics));
  layout.blocks = design.wiring == Wiring::rail_only ? rows : 1;
  layout.leaves_per_block = layout.leaves / layout.blocks;
}

// Returns the fewest top-tier switches that can take `uplinks` cables from each of `below`
// switches. It gives one for each uplink if the radix is unknown or less than `below`.
std::int64_t fewest_above(std::int64_t below, std::int64_t uplinks,
                          std::optional<std::int64_t> radix) {
  return radix && below <= *radix ? divide_up(uplinks, *radix / below) : uplinks;
}

void lay_out_leaf_uplinks(const Design& design, Layout& layout) {
  layout.leaf_uplinks =
      design.leaf_uplinks
          ? *design.leaf_uplinks
          : uplinks_for({.key = "oversubscription",
                         .name = "leaf",
                         .downlinks = layout.fullest_leaf_downlinks,
                         .down_rate = design.nic_link.rate,
                         .up_rate = design.uplink.rate,
                         .is_part_filled = layout.fullest_leaf_downlinks < design.leaf_downlinks},
                        design.oversubscription);
  if (design.spines > layout.leaf_uplinks) {
    throw DesignError{"spines", fmt::format("a leaf's {0} uplinks cannot reach {1} spines; the "
                                            "nearest that fits is {0} spines",
                                            layout.leaf_uplinks, design.spines.value_or(0))};
  }
}

// Returns the fewest spines that share a pod's uplinks evenly and have ports for their own uplinks.
std::int64_t fewest_pod_spines(const Design& design, const Layout& layout) {
  const Ratio ratio = design.pod_oversubscription;
  for (std::int64_t spines = 1; design.switch_ports && spines < layout.leaf_uplinks; ++spines) {
    if (layout.leaf_uplinks % spines != 0) continue;
    const std::int64_t down = layout.leaves_per_block * layout.leaf_uplinks / spines;
    const Int128 needed = Int128{down} * design.uplink.rate.count() * ratio.up;
    const Int128 each = Int128{ratio.down} * design.pod_link.rate.count();
    if (needed % each == 0 && down + (needed / each) <= *design.switch_ports &&
        design.super_spines.value_or(spines) % spines == 0) {
      return spines;
    }
  }
  return layout.leaf_uplinks;
}

void lay_out_pods(const Design& design, std::int64_t leaves_per_pod, Layout& layout) {
  if (layout.leaf_uplinks == 0) {
    throw DesignError{"leaf_uplinks", "the leaves of a pod need uplinks"};
  }
  layout.blocks = divide_up(layout.leaves, leaves_per_pod);
  layout.leaves_per_block = leaves_per_pod;
  const std::int64_t spines = design.spines ? *design.spines : fewest_pod_spines(design, layout);
  if (layout.leaf_uplinks % spines != 0) {
    throw DesignError{"spines", fmt::format("with three tiers, a pod's {} spines must share a "
                                            "leaf's {} uplinks evenly; the nearest that fits is {}",
                                            spines, layout.leaf_uplinks,
                                            divisor_at_least(layout.leaf_uplinks, spines))};
  }
  layout.spines_per_block = spines;
  layout.spine_uplinks =
      uplinks_for({"pod_oversubscription", "spine", leaves_per_pod * layout.leaf_uplinks / spines,
                   design.uplink.rate, design.pod_link.rate},
                  design.pod_oversubscription);
  const std::int64_t most = spines * layout.spine_uplinks;
  const std::int64_t super_spines = design.super_spines.value_or(
      spines * fewest_above(layout.blocks, layout.spine_uplinks, design.switch_ports));
  if (super_spines % spines != 0 || super_spines > most) {
    throw DesignError{
        "super_spines",
        fmt::format(
            "each of a pod's {0} spines has {1} uplinks and its own set of super-spines, so "
            "their number must be a multiple of {0} up to {2}; the nearest that fits is {3}",
            spines, layout.spine_uplinks, most,
            std::min(most, divide_up(super_spines, spines) * spines))};
  }
  layout.super_spines_per_set = super_spines / spines;
}

void lay_out_upper_tiers(const Design& design, Layout& layout) {
  const bool has_spines = design.wiring != Wiring::rail_only || design.rail_spines;
  if (!has_spines || layout.leaves_per_block == 1) return;
  lay_out_leaf_uplinks(design, layout);
  if (const std::int64_t pod = design.leaves_per_pod.value_or(layout.leaves); pod < layout.leaves) {
    return lay_out_pods(design, pod, layout);
  }
  layout.spines_per_block = design.spines.value_or(
      fewest_above(layout.leaves_per_block, layout.leaf_uplinks, design.switch_ports));
}

void check_leaf_ports(const Design& design, const Layout& layout, std::int64_t radix) {
  const std::int64_t downlinks = layout.fullest_leaf_downlinks;
  const std::int64_t ports = downlinks + layout.leaf_uplinks;
  if (ports <= radix) return;
  const std::int64_t steps = std::gcd(downlinks, layout.leaf_uplinks);
  const std::int64_t fitting = radix * steps / ports;
  std::string nearest = fmt::format("switches of {} ports", ports);
  if (fitting > 0) {
    nearest += fmt::format(", or {} down and {} up", downlinks / steps * fitting,
                           layout.leaf_uplinks / steps * fitting);
  }
  throw DesignError{design.switch_ports ? "switch_ports" : "leaf_downlinks",
                    fmt::format("a leaf needs {} down + {} up = {} ports, but a switch has {}; the "
                                "nearest that fit: {}",
                                downlinks, layout.leaf_uplinks, ports, radix, nearest)};
}

// Suggests more switches for a top tier that lacks ports, such as "4 spines". Returns an empty
// string if no number of them would be enough.
std::string suggest_wider_top_tier(std::int64_t below, std::int64_t uplinks, std::int64_t radix,
                                   std::int64_t sets, std::string_view name) {
  if (below > radix) return "";
  return fmt::format("{} {}", sets * fewest_above(below, uplinks, radix), name);
}

void check_spine_ports(const Design& design, const Layout& layout, std::int64_t radix) {
  if (layout.spines_per_block == 0) return;
  const std::int64_t parallel = divide_up(layout.leaf_uplinks, layout.spines_per_block);
  const std::int64_t ports = (layout.leaves_per_block * parallel) + layout.spine_uplinks;
  if (ports <= radix) return;
  std::string nearest =
      layout.spine_uplinks > 0
          ? fmt::format("{} leaves per pod",
                        std::max<std::int64_t>(1, layout.leaves_per_block * radix / ports))
          : suggest_wider_top_tier(layout.leaves_per_block, layout.leaf_uplinks, radix, 1,
                                   "spines");
  if (nearest.empty()) {
    const std::int64_t share =
        layout.leaves_per_block * design.leaf_downlinks / design.leaves_per_nic();
    const std::int64_t servers =
        design.wiring == Wiring::rail_only ? share : share / design.nics_in_server();
    nearest = fmt::format("a third tier (leaves_per_pod: {}), or about {} servers", radix / 2,
                          servers * radix / layout.leaves_per_block);
  }
  throw DesignError{
      design.switch_ports ? "switch_ports" : "spines",
      fmt::format("a spine needs {} leaves x {} down + {} up = {} ports, but a switch has {}; the "
                  "nearest that fit: switches of {} ports, or {}",
                  layout.leaves_per_block, parallel, layout.spine_uplinks, ports, radix, ports,
                  nearest)};
}

void check_super_spine_ports(const Design& design, const Layout& layout, std::int64_t radix) {
  if (layout.super_spines_per_set == 0) return;
  const std::int64_t parallel = divide_up(layout.spine_uplinks, layout.super_spines_per_set);
  const std::int64_t ports = layout.blocks * parallel;
  if (ports <= radix) return;
  const std::string wider = suggest_wider_top_tier(layout.blocks, layout.spine_uplinks, radix,
                                                   layout.spines_per_block, "super-spines");
  throw DesignError{
      design.switch_ports ? "switch_ports" : "super_spines",
      fmt::format("a super-spine needs {} pods x {} = {} ports, but a switch has {}; the nearest "
                  "that fit: switches of {} ports, or {}",
                  layout.blocks, parallel, ports, radix, ports,
                  wider.empty() ? fmt::format("{} pods", radix) : wider)};
}

void check_limit(std::int64_t count, std::int64_t limit, std::string_view what) {
  if (count <= limit) return;
  throw DesignError{
      "servers", fmt::format("the fabric would have {} {}; the limit is {}", count, what, limit)};
}

void check_nics(const Design& design) {
  if (design.gpus_per_server % design.nics_in_server() != 0) {
    std::vector<std::int64_t> valid;
    for (std::int64_t nics = 1; nics <= design.gpus_per_server; ++nics) {
      if (design.gpus_per_server % nics == 0) valid.push_back(nics);
    }
    throw DesignError{
        "nics_per_server",
        fmt::format("{} GPUs cannot share {} NICs evenly; valid values: {}", design.gpus_per_server,
                    design.nics_in_server(), fmt::join(valid, ", "))};
  }
  if (design.dual_tor && design.planes > 1) {
    throw DesignError{"dual_tor",
                      "a NIC's links go either to a pair of leaves under common spines, or into "
                      "separate planes; leave out dual_tor or planes"};
  }
  if (const std::int64_t pod = design.leaves_per_pod.value_or(0); design.dual_tor && pod % 2 == 1) {
    throw DesignError{
        "leaves_per_pod",
        fmt::format("with dual_tor a pod holds whole pairs of leaves; the nearest that fits is {}",
                    pod + 1)};
  }
}

void check_options(const Design& design) {
  if (design.wiring == Wiring::rail_only && design.leaves_per_pod) {
    throw DesignError{"leaves_per_pod", "a rail-only fabric has no pods; use wiring: rail"};
  }
  if (design.wiring == Wiring::rail_only && design.storage_servers > 0) {
    throw DesignError{"storage.servers",
                      "a rail-only fabric has no spines by which to reach storage leaves; use "
                      "wiring: rail, or put the storage on a network of its own"};
  }
  if (design.super_spines && !design.leaves_per_pod) {
    throw DesignError{"super_spines", "super-spines join pods; set leaves_per_pod too"};
  }
}

}  // namespace

std::string readable_ratio(double down_to_up) {
  return down_to_up >= 1 ? fmt::format("{:.4g}:1", down_to_up)
                         : fmt::format("1:{:.4g}", 1 / down_to_up);
}

Layout lay_out(const Design& design) {
  check_nics(design);
  check_options(design);
  const std::int64_t nics = (design.servers * design.nics_in_server()) +
                            (design.storage_servers * design.nics_per_storage_server);
  const std::int64_t nic_links = nics * design.leaves_per_nic();
  check_limit(nic_links * design.planes, kMaxNicLinks, "NIC links");
  check_limit(design.servers * design.gpus_per_server, kMaxNicLinks, "GPUs");

  Layout layout;
  lay_out_leaves(design, layout);
  lay_out_upper_tiers(design, layout);

  const std::int64_t radix = design.switch_ports.value_or(kMaxPorts);
  check_leaf_ports(design, layout, radix);
  check_spine_ports(design, layout, radix);
  check_super_spine_ports(design, layout, radix);

  const std::int64_t spines = layout.blocks * layout.spines_per_block;
  check_limit(design.planes * (layout.leaves + spines +
                               (layout.spines_per_block * layout.super_spines_per_set)),
              sim::kMaxSwitches, "switches");
  check_limit(design.planes * (nic_links + (layout.leaves * layout.leaf_uplinks) +
                               (spines * layout.spine_uplinks)),
              kMaxCables, "cables");
  return layout;
}

}  // namespace fabricsim::topology
