// An executor runs a model's events in the order of event.h. This interface is called once for a
// stretch of windows, and never per event.
#pragma once

#include <cstddef>
#include <optional>

#include "sim/api/execution.h"
#include "sim/base/units.h"
#include "sim/engine/range_work.h"

namespace fabricsim::sim {

class Executor {
 public:
  virtual ~Executor() = default;

  // Returns a time that no pending event precedes, or nothing if no event is left.
  [[nodiscard]] virtual std::optional<Time> next_time() const = 0;
  [[nodiscard]] virtual Time last_event_time() const = 0;
  // Runs every event before `limit`. A limit within a window ends the run for good.
  virtual void run_until(Time limit) = 0;
  // Between calls of run_until(): does `work` on the items below `count`, on the executor's
  // threads.
  virtual void share_out(std::size_t count, const RangeWork& work) = 0;
};

}  // namespace fabricsim::sim
