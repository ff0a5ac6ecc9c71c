// How busy each kind of link was: on average, and at its peak.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenarios/plan/plan.h"
#include "scenarios/run/link_changes.h"
#include "sim/api/results.h"

namespace fabricsim::scenarios {

// Shares of the links' rate on the wire, from the first start of the network's traffic to its last
// finish.
struct LinkLoad {
  std::string links;  // Such as "leaf to spine".
  double mean = 0;
  double peak = 0;          // All these links together, in their busiest interval.
  double busiest_link = 0;  // The mean of the busiest single link.
  double paused = 0;        // The share of the time for which they were held.
};

struct NetworkLoad {
  std::string network;  // Empty for the main one.
  Time peak_interval;
  std::int64_t pfc_pauses = 0;
  std::vector<LinkLoad> links;  // The kinds of link that carried anything.
};

// Returns what a link's end is called in the name of its kind: "NIC", "leaf" and so on.
std::string tier_name(int tier);

// The ports of all networks, sorted into the kinds of link that are reported.
struct LinkKinds {
  struct Kind {
    std::size_t network = 0;
    std::string name;
    std::vector<std::size_t> ports;
  };
  std::vector<Kind> kinds;             // By network, and then in the order of a packet's way.
  std::vector<std::uint16_t> of_port;  // Each port's index in `kinds`.
};
LinkKinds sort_links(std::span<const BuiltNetwork> networks);

std::vector<NetworkLoad> measure_loads(const Plan& plan, const LinkKinds& links,
                                       const sim::Results& results,
                                       std::span<const LinkChange> changes);

}  // namespace fabricsim::scenarios
