// What runs a model's events. Calls through this interface are per stretch of windows.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/units.h"

namespace fabricsim::sim {

enum class Engine : std::uint8_t { windows, reference };

class Executor {
 public:
  virtual ~Executor() = default;

  // No event is earlier than this. Empty when no event is left.
  [[nodiscard]] virtual std::optional<Time> next_time() const = 0;
  [[nodiscard]] virtual Time last_event_time() const = 0;
  // Runs every event before `limit`. A limit within a window ends the run for good.
  virtual void run_until(Time limit) = 0;
};

}  // namespace fabricsim::sim
