// How long the operations of a family take when they have the fabric to themselves.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "scenarios/sampling/sample.h"

namespace fabricsim::scenarios::sampling {

// A transfer is a stream, in which its bytes move and which others can slow, and then a fixed
// delay.
struct Timing {
  // Ranks that are done at about the same time.
  struct Stage {
    double mark = 0;  // They are done `delay` after this share of the stream is left.
    Time delay;
    std::vector<traffic::Rank> places{};  // Sorted.
  };

  Bytes size;  // Of the operation that was measured.
  double stream_ps = 1;
  std::vector<Stage> stages;     // In order of time. The last has the mark zero.
  bool is_extrapolated = false;  // From two shorter transfers.

  [[nodiscard]] double stream_of(const Operation& operation) const {
    return size == Bytes{} ? stream_ps
                           : std::max(1.0, stream_ps * operation.size.real() / size.real());
  }
  [[nodiscard]] const Stage& stage_of(traffic::Rank place) const {
    return *std::ranges::find_if(stages, [&](const Stage& stage) {
      return std::ranges::binary_search(stage.places, place);
    });
  }
  [[nodiscard]] Time tail() const { return stages.back().delay; }
};

// Returns the scenes from which an operation's timing is found: the operation whole, or at two
// sizes if it keeps its NICs busy for much longer than `sample_ps`.
std::vector<Scene> scenes_alone(const Operations& operations, OperationId id, double sample_ps);

// The runs are of the first and the last of those scenes.
Timing timing_from(Operations& operations, const SceneRun& shorter, const SceneRun& longer);

}  // namespace fabricsim::scenarios::sampling
