#include "scenarios/sampling/explaining_samples.h"

namespace fabricsim::scenarios::sampling {

const std::vector<const SceneRun*>& ExplainingSamples::of(OperationId id, Situation situation) {
  const auto [entry, is_new] = known_.try_emplace({id, situation});
  if (!is_new) return entry->second;
  int best = 1;
  for (const SceneRun& run : network_.runs) {
    const int score = likeness(*run.scene, id, situation);
    if (score < best) continue;
    if (std::exchange(best, score) < score) entry->second.clear();
    entry->second.push_back(&run);
  }
  if (entry->second.empty()) entry->second = {&network_.alone[(*network_.operations)[id].family]};
  return entry->second;
}

int ExplainingSamples::likeness(const Scene& scene, OperationId id, Situation situation) const {
  constexpr int kWholeStep = 6;
  const OperationId focus = scene.items[scene.focus].operation;
  const Operation& own = (*network_.operations)[id];
  const Operation& other = (*network_.operations)[focus];
  const auto is_free = [](Situation each) { return !is_full(each.crowding); };
  if (own.job != other.job || scene.situation.phase != situation.phase) return 0;
  if (scene.is_whole_step) return kWholeStep;
  if (own.kind != other.kind || is_free(scene.situation) != is_free(situation)) return 0;
  if (own.family != other.family) return is_free(situation) ? 0 : 1;
  return 2 + (focus == id ? 2 : 0) + (scene.situation == situation ? 1 : 0);
}

}  // namespace fabricsim::scenarios::sampling
