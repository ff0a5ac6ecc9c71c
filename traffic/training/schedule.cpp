#include "traffic/training/schedule.h"

#include <algorithm>
#include <numeric>

namespace fabricsim::traffic {

std::vector<std::int64_t> chunk_starts(const TrainingSetup& setup) {
  std::vector<std::int64_t> layers = setup.stage_layers;
  if (layers.empty()) {
    const std::int64_t chunks = setup.chunks();
    layers.assign(chunks, divide_up(setup.model.layers, chunks));
    // The last chunk has the output and the first the embedding, so the ends give up layers first.
    for (std::int64_t spare = (layers.front() * chunks) - setup.model.layers; spare-- > 0;) {
      --layers[spare % 2 == 0 ? chunks - 1 - (spare / 2) : spare / 2];
    }
  }
  std::vector<std::int64_t> starts(layers.size() + 1);
  std::partial_sum(layers.begin(), layers.end(), starts.begin() + 1);
  return starts;
}

std::vector<Turn> schedule_of(const TrainingSetup& setup, std::int64_t stage) {
  const std::int64_t stages = setup.pipeline;
  const std::int64_t own_chunks = setup.virtual_stages;
  const std::int64_t passes = setup.microbatches * own_chunks;
  // As many microbatches as there are stages go through one chunk before any goes on to the next.
  const auto pass_at = [&](std::int64_t index, bool is_backward) {
    const std::int64_t own = index / stages % own_chunks;
    return Pass{.microbatch = (index / (stages * own_chunks) * stages) + (index % stages),
                .chunk = ((is_backward ? own_chunks - 1 - own : own) * stages) + stage};
  };
  const std::int64_t later_stages = stages - 1 - stage;
  // Passes that run together must be of different microbatches, which takes one more.
  const std::int64_t lead =
      overlaps_exchanges(setup)
          ? (2 * later_stages) + ((own_chunks - 1) * stages) + (setup.pairs_passes() ? 1 : 0)
          : later_stages;
  const std::int64_t warm_up = std::min(lead, passes);

  std::vector<Turn> turns(passes + warm_up);
  for (std::int64_t index = 0; index < passes; ++index) {
    turns[index].forward = pass_at(index, false);
    turns[index + warm_up].backward = pass_at(index, true);
  }
  return turns;
}

}  // namespace fabricsim::traffic
