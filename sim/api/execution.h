// How a run is carried out. No result depends on it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fabricsim::sim {

enum class Engine : std::uint8_t { windows, reference };

struct Execution {
  Execution(Engine kind = Engine::windows, std::size_t most_threads = 1)
      : engine{kind}, threads{most_threads} {}

  // For tests: uses all the threads however little there is to do, and keeps moving units between
  // them.
  static Execution forced(std::size_t threads) {
    Execution execution{Engine::windows, threads};
    execution.forces_threads = true;
    return execution;
  }

  Engine engine;
  std::size_t threads;  // The most that a run may use. The reference executor uses one.
  bool forces_threads = false;

  bool reuses_steps = true;  // The reference executor never does.
};

}  // namespace fabricsim::sim
