#include "scenarios/sampling/corrections.h"

#include <algorithm>
#include <array>

namespace fabricsim::scenarios::sampling {

Corrections::Corrections(const Operations& operations, std::vector<Observation> observations)
    : operations_{&operations}, observations_{std::move(observations)} {
  std::vector<const Observation*> sorted;
  sorted.reserve(observations_.size());
  for (const Observation& seen : observations_) {
    if (seen.is_typical) sorted.push_back(&seen);
  }
  std::ranges::stable_sort(sorted, {}, [](const Observation* seen) {
    return std::pair{seen->operation, seen->point_in_step};
  });
  for (const Observation* seen : sorted) {
    const Operation& operation = operations[seen->operation];
    by_operation_[{seen->operation, seen->situation}].push_back(seen);
    by_family_[{operation.family, seen->situation}].push_back(seen);
    by_kind_[{operation.kind, seen->situation}].push_back(seen);
  }
}

std::span<const Observation* const> Corrections::of_family(std::uint32_t family,
                                                           Situation situation) const {
  const auto found = by_family_.find({family, situation});
  if (found == by_family_.end()) return {};
  return found->second;
}

Corrections::Found Corrections::find(OperationId id, Situation situation) const {
  const Operation& operation = (*operations_)[id];
  Situation other_crowd = situation;
  if (is_full(situation.crowding)) {
    other_crowd.crowding = situation.crowding == sim::Crowding::own_kind
                               ? sim::Crowding::other_kinds
                               : sim::Crowding::own_kind;
  }
  // Light company is nearest to none.
  if (situation.crowding == sim::Crowding::light) other_crowd.crowding = sim::Crowding::none;
  Situation other_skew = situation;
  other_skew.is_skewed = !situation.is_skewed;

  struct Search {
    const Index& index;
    std::uint64_t key;
    Situation situation;
    Nearness nearness;
  };
  using enum Nearness;
  const std::array searches{Search{by_operation_, id, situation, same_operation},
                            Search{by_family_, operation.family, situation, same_family},
                            Search{by_operation_, id, other_crowd, similar},
                            Search{by_family_, operation.family, other_crowd, similar},
                            Search{by_family_, operation.family, other_skew, similar},
                            Search{by_kind_, operation.kind, situation, similar},
                            Search{by_kind_, operation.kind, other_crowd, similar}};
  for (const auto& [index, key, sought, nearness] : searches) {
    // A family that meets no full link has its own sample alone, which is better than another's.
    if (&index == &by_kind_ && !is_full(situation.crowding) &&
        !operations_->subnet().config.controls_congestion()) {
      break;
    }
    if (const auto found = index.find({key, sought}); found != index.end()) {
      return {found->second, nearness};
    }
  }
  return {};
}

}  // namespace fabricsim::scenarios::sampling
