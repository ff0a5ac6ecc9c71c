// What runs a model's events. Calls through this interface are per stretch of windows.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/base/units.h"

namespace fabricsim::sim {

enum class Engine : std::uint8_t { windows, reference };

// How a run is carried out. No result depends on it.
struct Execution {
  Execution(Engine kind = Engine::windows, std::size_t most_threads = 1)
      : engine{kind}, threads{most_threads} {}

  // For tests: uses them all however little there is to do, and keeps moving units between them.
  static Execution forced(std::size_t threads) {
    Execution execution{Engine::windows, threads};
    execution.forces_threads = true;
    return execution;
  }

  Engine engine;
  std::size_t threads;  // The most. The reference executor uses one.
  bool forces_threads = false;
  bool reuses_steps = true;  // The reference executor never does.
};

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
