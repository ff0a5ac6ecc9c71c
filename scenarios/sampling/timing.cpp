#include "scenarios/sampling/timing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "scenarios/plan/estimates.h"

namespace fabricsim::scenarios::sampling {
namespace {

// Two samples, of this share and of half as much, cost nearly as much as the whole.
constexpr double kLargestShare = 0.5;
// An operation is sampled whole if that takes no longer than this.
constexpr double kNegligibleSeconds = 0.02;
// The delay after a ring's stream is at most this share of its time. A ring that mostly waits for
// latency is then a slow stream, which uses its links lightly throughout.
constexpr double kLongestTail = 0.3;
// Launch, clear-to-send, proxy and ACK together take no longer than this, and so many crossings.
constexpr Time kLongestStart = 50_us;
constexpr std::int64_t kLatenciesInStart = 6;
// Ranks that finish within this share of the whole time form one stage.
constexpr double kSameStage = 0.04;

Scene scene_alone(const Operations& operations, OperationId id, double work) {
  Scene scene{.items = {item_of(operations, id, work)}};
  scene.cpu_seconds = EngineCosts{operations.subnet()}.of_fabric() +
                      (operations[id].cpu_seconds * scene.items.front().work);
  return scene;
}

// The times at which each rank finishes the whole operation, and how much of the latest is a
// stream.
struct Finishes {
  std::vector<double> by_place;
  double stream_ps = 0;
};

// Draws a line through two samples. Its slope cannot be less than the busiest link allows.
Finishes extrapolate(const SceneRun& shorter, const SceneRun& longer, double least) {
  const Sample::Times& small = shorter.sample.times.front();
  const Sample::Times& large = longer.sample.times.front();
  const double work = longer.scene->items.front().work;
  const double added = work - shorter.scene->items.front().work;
  const double slope = added > 0 ? (large.finish - small.finish).real() / added : 0;
  Finishes finishes{.by_place = {}, .stream_ps = std::max(slope, least)};
  for (std::size_t place = 0; place < large.finishes.size(); ++place) {
    // A rank whose lead grows with the size is done at a share of the stream. Others keep their
    // lead.
    const double lead = (large.finish - large.finishes[place]).real();
    const double growth = lead - (small.finish - small.finishes[place]).real();
    const double steady = added > 0 ? std::clamp(growth / added, 0.0, lead / work) : 0;
    finishes.by_place.push_back(large.finishes[place].real() +
                                ((1 - work) * std::max(0.0, finishes.stream_ps - steady)));
  }
  return finishes;
}

std::vector<Timing::Stage> stages_of(const Finishes& finishes, double tolerance_ps) {
  std::vector<traffic::Rank> places(finishes.by_place.size());
  std::iota(places.begin(), places.end(), traffic::Rank{0});
  std::ranges::stable_sort(places, std::greater{},
                           [&](traffic::Rank place) { return finishes.by_place[place]; });
  std::vector<Timing::Stage> stages;
  double latest = 0;
  for (const traffic::Rank place : places) {
    const double finish = finishes.by_place[place];
    if (stages.empty() || finish < latest - tolerance_ps) {
      latest = finish;
      stages.push_back({.mark = std::max(0.0, 1 - (finish / finishes.stream_ps)),
                        .delay = Time{std::llround(std::max(0.0, finish - finishes.stream_ps))}});
    }
    stages.back().places.push_back(place);
  }
  for (Timing::Stage& stage : stages) std::ranges::sort(stage.places);
  std::ranges::reverse(stages);
  stages.back().mark = 0;
  return stages;
}

}  // namespace

std::vector<Scene> scenes_alone(const Operations& operations, OperationId id, double sample_ps) {
  const Operation& operation = operations[id];
  const double work = std::max(sample_ps / operation.least_ps,
                               kNegligibleSeconds / std::max(operation.cpu_seconds, 1e-9));
  if (work < kLargestShare) {
    Scene small = scene_alone(operations, id, work / 2);
    Scene large = scene_alone(operations, id, 2 * small.items.front().work);
    const double longer = large.items.front().work;
    if (longer > small.items.front().work && longer < 1) {
      return {std::move(small), std::move(large)};
    }
  }
  // Scenes shorten it even so, and must know which part of its time does not shrink.
  if (!operation.is_write() && sample_ps / operation.least_ps < kLargestShare) {
    Scene small = scene_alone(operations, id, sample_ps / operation.least_ps);
    if (small.items.front().work < kLargestShare) {
      return {std::move(small), scene_alone(operations, id, 1)};
    }
  }
  return {scene_alone(operations, id, 1)};
}

Timing timing_from(Operations& operations, const SceneRun& shorter, const SceneRun& longer) {
  const OperationId id = longer.scene->items.front().operation;
  const Operation& operation = operations[id];
  const sim::Footprint& footprint = operations.footprint(id, sim::LinkMap::kHealthy);
  const double least = std::max(operation.least_ps, footprint.busiest_ps);
  Finishes finishes = extrapolate(shorter, longer, least);
  // A timeout is a matter of chance, and is left to the samples that are taken from the run.
  if (shorter.sample.totals.timeouts + longer.sample.totals.timeouts > 0) {
    finishes.stream_ps = least;
    std::ranges::fill(finishes.by_place, least + (2 * footprint.latency.real()));
  }

  const double whole = std::max(1.0, std::ranges::max(finishes.by_place));
  double& stream = finishes.stream_ps;
  if (!operation.is_write() && operation.prepared->plan->call.algorithm->has_ring_chunks) {
    stream = std::max(stream, (1 - kLongestTail) * whole);
  }
  // One sample cannot tell what is fixed from what grows with the size, such as the cost of pauses.
  if (shorter.scene == longer.scene) {
    stream =
        std::max(stream, whole - (kLongestStart + (footprint.latency * kLatenciesInStart)).real());
  }
  // Most transfers of a model stay within a server. Without a delay, each is one event.
  if (!operation.is_write() && !operation.uses_network) stream = whole;
  stream = std::min(stream, whole);
  // A write's receiver has it before the sender has the ACK, and never before the stream has ended.
  if (operation.is_write()) stream = std::clamp(std::ranges::min(finishes.by_place), 1.0, stream);
  return {.size = operation.size,
          .stream_ps = stream,
          .stages = stages_of(finishes, operation.is_write() ? 0 : kSameStage * whole),
          .is_extrapolated = longer.scene->items.front().work < 1};
}

}  // namespace fabricsim::scenarios::sampling
