// Runs a few transfers with the exact engine, on the whole fabric and their real queue pairs.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

#include "scenarios/sampling/operations.h"
#include "scenarios/sampling/timeline.h"
#include "sim/api/simulate.h"
#include "traffic/collectives/short_call.h"
#include "traffic/replay/replay_job.h"

namespace fabricsim::scenarios::sampling {

// Says why samples cannot stand for a run, which must then have exact packets throughout.
struct CannotSample : std::runtime_error {
  using runtime_error::runtime_error;
};
inline constexpr const char* kTooIrregular =
    "it is too irregular for samples to give its times closely";
// Thrown when the user has interrupted a sample.
struct Interrupted : std::exception {};

// One transfer of a sample.
struct Item {
  OperationId operation = 0;
  double work = 1;  // The share of the operation's bytes that it sends.
  traffic::ReplayedTransfer replayed{};
  std::uint32_t transfer = 0;  // Its index in the timeline that it was taken from.
  std::uint32_t occurrence = 0;
  sim::Crowding crowding = sim::Crowding::none;  // What it met in the run.
  bool is_to_scale = true;  // If not, it only stands in for the load of many short ones.
  bool is_skewed = false;
  Time planned_start{};
  Time planned_length{};
  // For how long its congestion control has been recovering since it last met a crowd.
  Time recovery{};
};

// Returns an item with about `work` of the operation's bytes, whose ranks all begin at time zero.
Item item_of(const Operations& operations, OperationId id, double work);

// What a sample runs.
struct Scene {
  std::vector<Item> items;  // In order of their starts.
  std::size_t focus = 0;    // The item for whose sake it is run.
  std::size_t phase = sim::LinkMap::kHealthy;
  bool is_at_full_scale = true;
  // If so, it has all of one step of the focus's job, and explains that step rather than the focus.
  bool is_whole_step = false;
  Time step_start{};     // Of that step, in the timeline from which it was cut.
  double sample_ps = 0;  // See SceneLimits.
  // If so, it only shows how the scene before it would differ if that were shorter.
  bool is_half = false;
  double worth =
      1;  // For how many scenes of the usual length it counts in the estimate of the error.
  Situation situation{};  // What the focus met in the run.
  Time start{};
  double cpu_seconds = 0;
};

struct Sample {
  // When one item's ranks began and ended.
  struct Times {
    Time start;   // Of the last rank.
    Time finish;  // Of the last rank.
    std::vector<Time> finishes{};

    [[nodiscard]] Time length() const { return finish - start; }
  };
  struct Port {
    sim::PortIndex port = 0;
    sim::PortCounters counters;
  };

  std::vector<Times> times;  // By item.
  std::vector<Port> ports;   // Those that queued, paused, dropped or marked.
  sim::Totals totals;
  std::optional<sim::Findings> findings;  // They have one step. See Scene::is_whole_step.
};

// A scene, and one run of it. Under congestion control a scene has several.
struct SceneRun {
  std::shared_ptr<const Scene> scene;
  Sample sample;
};

// The state of congestion control, as the samples so far have left it.
struct Warmth {
  std::vector<sim::WarmState::Control> controls;  // By queue pair of the whole run.
};

// `options` gives the seed, the variation and whether to explain. With `warmth`, the queue pairs of
// programs start from that state, and leave theirs in it. Throws CannotSample if the traffic stops,
// and Interrupted. Several threads may call this, each with its own warmth.
Sample run_sample(const Operations& operations, const Scene& scene, sim::RunOptions options,
                  Warmth* warmth = nullptr);

}  // namespace fabricsim::scenarios::sampling
