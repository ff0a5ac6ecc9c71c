// Finds the samples whose explanations stand for a transfer.
#pragma once

#include <map>
#include <utility>
#include <vector>

#include "scenarios/sampling/sampler.h"

namespace fabricsim::scenarios::sampling {

class ExplainingSamples {
 public:
  // `network` must outlive it.
  explicit ExplainingSamples(const SampledNetwork& network) : network_{network} {}

  // Returns the whole steps of the operation's job in that phase, if there are any. Else it returns
  // the samples whose focus was most like the transfer, or the family's sample alone.
  const std::vector<const SceneRun*>& of(OperationId id, Situation situation);

 private:
  [[nodiscard]] int likeness(const Scene& scene, OperationId id, Situation situation) const;

  const SampledNetwork& network_;
  std::map<std::pair<OperationId, Situation>, std::vector<const SceneRun*>> known_;
};

}  // namespace fabricsim::scenarios::sampling
