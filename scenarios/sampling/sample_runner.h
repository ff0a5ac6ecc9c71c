// Runs scenes with the exact engine: side by side, or in turns until congestion control has
// settled.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "scenarios/sampling/fit.h"

namespace fabricsim::scenarios::sampling {

class SampleRunner {
 public:
  // Both must outlive it.
  SampleRunner(const Operations& operations, const sim::RunOptions& options)
      : operations_{operations}, options_{options} {}

  // Runs each scene once, from a cold start.
  std::vector<SceneRun> run_cold(std::vector<Scene> scenes);
  // Runs a scene once, from the state that run_warm() has left, and changes nothing of that.
  SceneRun run_once(Scene scene);
  // Runs the scenes in turn, again and again, each from the state that the one before it left.
  // Stops when their times have settled, after `turns` if that is set, or when it has taken
  // `seconds`. Returns the runs of the last turns. Without `turns`, the next call goes on from its
  // state.
  std::vector<SceneRun> run_warm(std::vector<Scene> scenes, std::optional<std::int64_t> turns,
                                 double seconds);

  [[nodiscard]] double seconds_spent() const { return seconds_; }
  [[nodiscard]] std::int64_t samples() const { return samples_; }
  [[nodiscard]] std::int64_t data_packet_hops() const { return hops_; }
  // These two are of the longest call of run_warm().
  [[nodiscard]] std::int64_t warm_up_turns() const { return warm_up_turns_; }
  [[nodiscard]] bool has_settled() const { return has_settled_; }

 private:
  [[nodiscard]] sim::RunOptions options_for(std::int64_t sample, std::size_t threads) const;
  void count(const SceneRun& run);

  const Operations& operations_;
  const sim::RunOptions& options_;
  Warmth warmth_;
  double seconds_ = 0;
  std::int64_t samples_ = 0;
  std::int64_t hops_ = 0;
  std::int64_t warm_up_turns_ = 0;
  bool has_settled_ = true;
};

}  // namespace fabricsim::scenarios::sampling
