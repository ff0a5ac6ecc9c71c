// What a fabric is made of, and its capacity ratios. Counts are totals over all planes.
#pragma once

#include <cstdint>
#include <optional>

#include "topology/fabric.h"
#include "topology/routing/routing.h"

namespace fabricsim::topology {

struct TierCensus {
  std::int64_t switches = 0;
  std::int64_t downlinks = 0;  // Cables to lower tiers.
  double downlink_bits_per_second = 0;
  // The worst switch's downlink capacity over its uplink capacity. Empty without uplinks.
  std::optional<double> oversubscription;
  // On the fullest switch. Empty where the number of ports is not known.
  std::optional<int> unused_ports;
};

struct Census {
  std::int64_t servers = 0;
  std::int64_t storage_servers = 0;
  std::int64_t gpus = 0;
  int planes = 1;
  TierCensus leaves;
  TierCensus spines;
  TierCensus super_spines;  // And any tier above them.
  std::int64_t nic_links = 0;
  std::int64_t cables = 0;
  std::int64_t transceivers = 0;  // Two for each cable that is too long for copper.
  // The worst ratio of the NIC capacity below a switch to that switch's uplinks.
  std::optional<double> end_to_end_oversubscription;
  // One way, between two halves of the NICs, at the narrowest tier. Zero if a plane is in pieces.
  double bisection_bits_per_second = 0;
};

// Of the worst switch of a tier: its downlink capacity over its uplink capacity. Empty if no switch
// of the tier has uplinks.
std::optional<double> oversubscription_of(const Fabric& fabric, int tier);
std::int64_t count_transceivers(const Fabric& fabric);
Census take_census(const Fabric& fabric, const RouteMap& routes);

struct CountRange {
  std::int64_t least = 0;
  std::int64_t most = 0;
};

// Cable bundles, when servers stand in units with their leaves, and spines in cabinets.
struct CabinetCensus {
  std::int64_t units = 0;
  std::int64_t cabinets_per_plane = 0;
  CountRange nic_links_per_unit_and_plane;
  CountRange links_per_unit_and_cabinet;  // Over the pairs that are joined.
};

CabinetCensus count_by_cabinet(const Fabric& fabric, std::int64_t servers_per_unit,
                               std::int64_t spines_per_cabinet);

}  // namespace fabricsim::topology
