// What a run will take, from its plan alone.
#pragma once

#include <span>

#include "scenarios/plan/plan.h"

namespace fabricsim::scenarios {

// The figures hold for the whole run on one thread, if nothing is lost.
struct Estimates {
  double data_packet_hops = 0;
  double cpu_seconds = 0;
  // Both leave out queues, which only the run can tell. The second counts only what every run of
  // this size must have, and a run is refused by that one.
  double memory_bytes = 0;
  double least_memory_bytes = 0;
};

// What a run does besides simulating its steps.
struct Extras {
  bool records_causes = false;
  bool runs_jobs_alone = false;
  double share_of_steps_simulated = 1;
};

Estimates estimate(const Plan& plan, const Extras& extras = {});

// What the exact engine needs for the parts of a run on one network, in seconds on one thread.
class EngineCosts {
 public:
  explicit EngineCosts(const sim::Subnet& subnet);

  [[nodiscard]] double of_fabric() const { return fabric_; }  // To set it up.
  [[nodiscard]] double of_traffic(double data_packet_hops, double messages) const {
    return (data_packet_hops * per_hop_) + (messages * per_message_);
  }

 private:
  double fabric_;
  double per_hop_;
  double per_message_;
};

// A run whose estimated error is larger has exact packets if it can afford them, and else a
// warning.
inline constexpr double kLargestSamplingError = 0.08;

}  // namespace fabricsim::scenarios
