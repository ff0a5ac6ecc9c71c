#include "tools/summary/fabric_summary.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/base/format.h"
#include "tools/summary/json_values.h"
#include "tools/terminal/text_table.h"

namespace fabricsim::tools {
namespace {

using nlohmann::ordered_json;
using topology::CountRange;
using topology::TierCensus;

constexpr double kTera = 1e12;

// Rounds away floating-point error, so that 6:1 prints as 6.
ordered_json ratio_json(std::optional<double> ratio) {
  constexpr double kPrecision = 1e12;
  return ratio ? ordered_json(std::round(*ratio * kPrecision) / kPrecision) : nullptr;
}

std::string ratio_text(std::optional<double> ratio) {
  return ratio ? topology::readable_ratio(*ratio) : "-";
}

ordered_json range_json(CountRange range) { return {{"min", range.least}, {"max", range.most}}; }

std::string range_text(CountRange range) {
  return range.least == range.most ? std::to_string(range.most)
                                   : fmt::format("{} to {}", range.least, range.most);
}

std::string tier_table(const topology::Census& census) {
  Rows rows{{"tier", "switches", "links down", "Tb/s down", "worst down:up", "unused ports"}};
  const auto add = [&](const char* name, const TierCensus& tier) {
    if (tier.switches == 0) return;
    const auto per_plane = [&](double total) {
      return census.planes == 1
                 ? fmt::format("{:.10g}", total)
                 : fmt::format("{:.10g} ({:.10g} a plane)", total, total / census.planes);
    };
    rows.push_back(
        {name, per_plane(static_cast<double>(tier.switches)),
         per_plane(static_cast<double>(tier.downlinks)),
         per_plane(tier.downlink_bits_per_second / kTera), ratio_text(tier.oversubscription),
         tier.unused_ports ? fmt::format("{} on the fullest", *tier.unused_ports) : "-"});
  };
  add("leaf", census.leaves);
  add("spine", census.spines);
  add("super-spine", census.super_spines);
  return text_table(rows, "  ");
}

}  // namespace

FabricSummary::FabricSummary(const scenarios::NetworkSpec& spec,
                             const scenarios::BuiltNetwork& network)
    : name{spec.name}, notes{network.notes} {
  const topology::RouteMap routes{network.fabric};
  census = take_census(network.fabric, routes);
  miswired = find_miswiring(network.fabric, routes);
  const scenarios::FabricExtras& extras = spec.extras;
  if (extras.servers_per_unit || extras.spines_per_cabinet) {
    cabinets =
        count_by_cabinet(network.fabric, extras.servers_per_unit.value_or(topology::kMaxNicLinks),
                         extras.spines_per_cabinet.value_or(sim::kMaxSwitches));
  }
}

ordered_json FabricSummary::json() const {
  ordered_json json{{"servers", census.servers},
                    {"storage_servers", census.storage_servers},
                    {"gpus", census.gpus},
                    {"planes", census.planes},
                    {"leaves", census.leaves.switches},
                    {"spines", census.spines.switches},
                    {"super_spines", census.super_spines.switches},
                    {"nic_links", census.nic_links},
                    {"leaf_spine_links", census.spines.downlinks},
                    {"spine_super_spine_links", census.super_spines.downlinks},
                    {"cables", census.cables},
                    {"transceivers", census.transceivers},
                    {"uplink_Tbps", census.spines.downlink_bits_per_second / kTera},
                    {"bisection_Tbps", census.bisection_bits_per_second / kTera},
                    {"oversubscription", ratio_json(census.leaves.oversubscription)},
                    {"pod_oversubscription", ratio_json(census.spines.oversubscription)},
                    {"end_to_end_oversubscription", ratio_json(census.end_to_end_oversubscription)},
                    {"unused_ports",
                     {{"leaf", or_null(census.leaves.unused_ports)},
                      {"spine", or_null(census.spines.unused_ports)},
                      {"super_spine", or_null(census.super_spines.unused_ports)}}},
                    {"miswired", ordered_json::array()},
                    {"notes", notes}};
  for (const topology::Miswiring& fault : miswired) {
    json["miswired"].push_back(
        {{"kind", name_of(fault.kind)}, {"where", fault.where}, {"detail", fault.detail}});
  }
  if (cabinets) {
    json["cabinets"] = {
        {"units", cabinets->units},
        {"spine_cabinets_per_plane", cabinets->cabinets_per_plane},
        {"nic_links_per_unit_and_plane", range_json(cabinets->nic_links_per_unit_and_plane)},
        {"links_per_unit_and_cabinet", range_json(cabinets->links_per_unit_and_cabinet)}};
  }
  return json;
}

std::string FabricSummary::text() const {
  std::string text = fmt::format(
      "{}: {}, {}{}, {}\n\n", name.empty() ? "Fabric" : "Network " + name,
      counted(census.servers, "server"), counted(census.gpus, name.empty() ? "GPU" : "NIC"),
      census.storage_servers > 0 ? ", " + counted(census.storage_servers, "storage server") : "",
      counted(census.planes, "plane"));
  text += tier_table(census) + '\n';
  text += labelled({{"cables", fmt::format("{}, with {}", census.cables,
                                           counted(census.transceivers, "transceiver"))},
                    {"end to end", ratio_text(census.end_to_end_oversubscription)},
                    {"bisection", census.bisection_bits_per_second > 0
                                      ? fmt::format("{:.10g} Tb/s each way",
                                                    census.bisection_bits_per_second / kTera)
                                      : "none: some leaves have no route between them"}});
  if (cabinets) {
    text += labelled(
        {{"units", fmt::format("{}, with {} NIC links per unit and plane", cabinets->units,
                               range_text(cabinets->nic_links_per_unit_and_plane))},
         {"spine cabinets", fmt::format("{} a plane, with {} links from each unit to each",
                                        cabinets->cabinets_per_plane,
                                        range_text(cabinets->links_per_unit_and_cabinet))}});
  }
  text += labelled({{"miswired", miswired.empty() ? "nothing" : std::to_string(miswired.size())}});
  Rows faults;
  for (const topology::Miswiring& fault : miswired) {
    faults.push_back({std::string{name_of(fault.kind)}, fault.where, fault.detail});
  }
  return text + text_table(faults, "    ");
}

}  // namespace fabricsim::tools
