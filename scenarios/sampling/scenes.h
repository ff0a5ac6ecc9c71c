// Cuts scenes out of a timeline: one transfer, with those that ran beside it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "scenarios/sampling/transfer_runner.h"

namespace fabricsim::scenarios::sampling {

struct SceneLimits {
  double sample_ps = 0;        // For how long the focus should keep its NICs busy, at most.
  double least_sample_ps = 0;  // How far that may be cut, to keep the cost.
  double cpu_seconds = 0;
  double margin_ps = 0;     // The time that queues take to build up.
  double place = 0;         // If the scene is a stretch of the focus: where it lies, from 0 to 1.
  double step_seconds = 0;  // What a scene may cost if it is a whole step.
};

// Returns a scene around one transfer of the timeline: its whole step, if that costs little. If it
// is long, the scene is a copy at a smaller scale: long transfers are shortened, and short ones are
// kept whole and thinned out. Where the limits do not allow all, it keeps those that share most
// with the focus.
Scene scene_around(const TransferModel& model, const Timeline& timeline, std::uint32_t focus,
                   const SceneLimits& limits);

// Returns a much longer scene around the focus of `shorter`, if `cpu_seconds` pay for one: its
// whole step, or for flows as much of them as can be afforded. `shorter` may be from an earlier
// timeline.
std::optional<Scene> longer_scene(const TransferModel& model, const Timeline& timeline,
                                  const Scene& shorter, double cpu_seconds);

// Returns the scene in which a phase begins: the transfers that are under way from a little before
// its failure or repair until a little after, at full scale. It has all of `struck`, which are
// indices into the timeline's transfers.
Scene scene_of_change(const TransferModel& model, const Timeline& timeline, std::size_t phase,
                      std::span<const std::uint32_t> struck, const SceneLimits& limits);

// Sets each item's Item::recovery, from the transfers before it on the same connections. It is
// shortened as the item is, so that cuts and recovery balance as they do in the run.
void set_recoveries(const TransferModel& model, const Timeline& timeline, Scene& scene);

}  // namespace fabricsim::scenarios::sampling
