// What the samples have shown that packets do, beyond sharing links fairly.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "scenarios/sampling/timeline.h"

namespace fabricsim::scenarios::sampling {

// How one transfer of one sample differed from fair sharing.
struct Observation {
  OperationId operation = 0;
  Situation situation;
  std::uint32_t sample = 0;  // This and `item` say where it was made.
  std::uint32_t item = 0;
  std::uint32_t point_in_step = 0;  // How many transfers of its operation the step had had.
  double work = 1;                  // The share of the operation that ran in this situation.
  double factor = 1;                // See sim::Stream::factors.
  Time delay{};                     // What the factor cannot account for. It is added at the end.
  Time ack_delay{};                 // How much later than that the sender of a write is done.
  double ratio = 1;                 // The transfer's time, over that by fair sharing alone.
  bool is_typical = true;           // If not, no transfer takes after it.
  bool is_of_whole_step = false;
  double worth = 1;          // See Scene::worth.
  double extrapolation = 0;  // The share by which `factor` is below that of the shortened transfer.
};

// Whether there are observations, and all are of one operation. They must be sorted by that.
inline bool are_all_of(std::span<const Observation* const> seen, OperationId id) {
  return !seen.empty() && seen.front()->operation == id && seen.back()->operation == id;
}

class Corrections {
 public:
  // How near to a transfer the observations are that stand for it.
  enum class Nearness : std::uint8_t { same_operation, same_family, similar, none };
  struct Found {
    // Those of one operation are sorted by their point in the step.
    std::span<const Observation* const> observations;
    Nearness nearness = Nearness::none;
  };

  // `operations` must outlive it.
  Corrections(const Operations& operations, std::vector<Observation> observations);
  Corrections(Corrections&&) = default;  // A copy would point into the original.
  Corrections& operator=(Corrections&&) = default;

  // Returns one for each item of each sample, in their order.
  [[nodiscard]] std::span<const Observation> all() const { return observations_; }
  [[nodiscard]] Found find(OperationId id, Situation situation) const;
  [[nodiscard]] std::span<const Observation* const> of_family(std::uint32_t family,
                                                              Situation situation) const;

 private:
  using Index = std::map<std::pair<std::uint64_t, Situation>, std::vector<const Observation*>>;

  const Operations* operations_;
  std::vector<Observation> observations_;
  Index by_operation_;
  Index by_family_;
  Index by_kind_;
};

// By operation and occurrence, the time that a transfer lost when a link failed under it.
using Stalls = std::map<std::pair<OperationId, std::uint32_t>, Time>;

}  // namespace fabricsim::scenarios::sampling
