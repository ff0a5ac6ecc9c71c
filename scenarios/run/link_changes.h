// What failures and repairs did to the ports of a run.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "scenarios/plan/plan.h"
#include "sim/api/results.h"

namespace fabricsim::scenarios {

// The state of one port from `at` on.
struct LinkChange {
  Time at;
  std::uint32_t port = 0;  // An index into Results::ports.
  bool down = false;
  bool stuck = false;  // It sends PAUSE without end.
  Rate rate;
  double loss = 0;
};

// Returns those up to `end`, in order of time within each network.
std::vector<LinkChange> link_changes(const Plan& plan, Time end);

// The rates of ports over time. A link that is down keeps its rate, and is idle.
class PortRates {
 public:
  // `ports` must outlive it.
  PortRates(std::span<const sim::PortRecord> ports, std::span<const LinkChange> changes);

  // Returns the mean bits a second.
  [[nodiscard]] double of(std::size_t port, Time from, Time to) const;

 private:
  std::span<const sim::PortRecord> ports_;
  std::map<std::size_t, std::vector<LinkChange>> changes_;
};

}  // namespace fabricsim::scenarios
