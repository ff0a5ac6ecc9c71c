#include "scenarios/sampling/sample_runner.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "scenarios/plan/settling.h"
#include "sim/sampling/side_by_side.h"

namespace fabricsim::scenarios::sampling {
namespace {

constexpr std::int64_t kFewestTurns = 3;
// The pauses that an explanation of the run shows come from several samples.
constexpr std::int64_t kMostRowsPerSample = 512;

}  // namespace

sim::RunOptions SampleRunner::options_for(std::int64_t sample, std::size_t threads) const {
  sim::RunOptions options;
  options.execution = options_.execution;
  options.execution.threads = threads;
  options.seed = options_.seed;
  options.variation = sample + 1;
  options.explains = options_.explains;
  options.sample_rows = std::min(options_.sample_rows, kMostRowsPerSample);
  options.interrupt = options_.interrupt;
  return options;
}

void SampleRunner::count(const SceneRun& run) {
  ++samples_;
  seconds_ += run.scene->cpu_seconds;
  hops_ += run.sample.totals.data_packet_hops;
}

std::vector<SceneRun> SampleRunner::run_cold(std::vector<Scene> scenes) {
  const std::size_t threads = options_.execution.threads;
  std::vector<SceneRun> runs(scenes.size());
  sim::run_side_by_side(scenes.size(), threads, [&](std::size_t index) {
    SceneRun& run = runs[index];
    run.scene = std::make_shared<const Scene>(std::move(scenes[index]));
    run.sample = run_sample(operations_, *run.scene,
                            options_for(samples_ + static_cast<std::int64_t>(index),
                                        std::max<std::size_t>(1, threads / scenes.size())));
  });
  for (const SceneRun& run : runs) count(run);
  return runs;
}

SceneRun SampleRunner::run_once(Scene scene) {
  Warmth warmth = warmth_;
  SceneRun run{.scene = std::make_shared<const Scene>(std::move(scene)), .sample = {}};
  run.sample =
      run_sample(operations_, *run.scene, options_for(samples_, options_.execution.threads),
                 warmth.controls.empty() ? nullptr : &warmth);
  count(run);
  return run;
}

std::vector<SceneRun> SampleRunner::run_warm(std::vector<Scene> scenes,
                                             std::optional<std::int64_t> turns, double seconds) {
  if (scenes.empty()) return {};
  std::vector<std::shared_ptr<const Scene>> tour;
  tour.reserve(scenes.size());
  for (Scene& scene : scenes) tour.push_back(std::make_shared<const Scene>(std::move(scene)));
  Warmth own;
  const double until = seconds_ + seconds;
  std::vector<SceneRun> runs;
  std::vector<Time>
      times;  // By turn, the sum over the scenes of the longest transfer that is like the focus.
  bool is_settled = false;
  while (!is_settled && std::ssize(times) < turns.value_or(kMostStepsToSettle) &&
         (seconds_ < until || std::ssize(times) < kFewestTurns)) {
    Time& time = times.emplace_back();
    for (const std::shared_ptr<const Scene>& scene : tour) {
      Sample sample =
          run_sample(operations_, *scene, options_for(samples_, options_.execution.threads),
                     turns ? &own : &warmth_);
      const std::uint32_t family = operations_[scene->items[scene->focus].operation].family;
      Time longest;
      for (std::size_t index = 0; index < scene->items.size(); ++index) {
        if (operations_[scene->items[index].operation].family != family) continue;
        longest = std::max(longest, sample.times[index].length());
      }
      time += longest;
      count(runs.emplace_back(scene, std::move(sample)));
    }
    is_settled = scenarios::has_settled(times, {});
  }
  const std::size_t kept = std::ssize(times) == turns ? 1 : steps_compared(times.size());
  runs.erase(runs.begin(), runs.end() - static_cast<std::ptrdiff_t>(kept * tour.size()));
  if (!turns && std::ssize(times) > warm_up_turns_) {
    warm_up_turns_ = std::ssize(times);
    has_settled_ = is_settled;
  }
  return runs;
}

}  // namespace fabricsim::scenarios::sampling
