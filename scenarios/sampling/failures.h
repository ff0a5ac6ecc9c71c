// What failures and repairs mean for a sampled run.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "scenarios/sampling/sample.h"

namespace fabricsim::scenarios::sampling {

class Failures {
 public:
  // `operations` must outlive it.
  explicit Failures(Operations& operations)
      : operations_{operations}, phases_{operations.links().phases()} {}

  // Throws CannotSample if a failure up to `end` has effects that whole transfers cannot show.
  void check(Time end) const;
  // Returns the transfers that cross a link which goes down or comes back as the phase begins.
  std::vector<std::uint32_t> struck_by(std::size_t phase, const Timeline& timeline);
  // Returns, by job, the share of its time that is a matter of luck. `simulated` is the share of
  // the run's packets that samples have.
  std::vector<double> luck(const Timeline& timeline, double simulated);

 private:
  bool is_struck(OperationId id, std::size_t phase);
  std::vector<double> tail_losses(const Timeline& timeline);
  [[nodiscard]] bool reroutes(std::size_t phase, Time end) const {
    return phases_[phase].epoch != phases_[phase - 1].epoch && phases_[phase].changed_at < end;
  }

  Operations& operations_;
  std::span<const sim::Phase> phases_;
  std::map<std::pair<OperationId, std::size_t>, bool> struck_;  // By operation and phase.
};

}  // namespace fabricsim::scenarios::sampling
