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

  // For tests: splits each network among `clusters` separate clusters, each on a thread of its own.
  // They share only the immutable plan and their mail, as separate processes would.
  static Execution separate(std::size_t clusters) {
    Execution execution;
    execution.clusters = clusters;
    return execution;
  }

  Engine engine;
  std::size_t threads;  // The most that a run may use. The reference executor uses one.
  bool forces_threads = false;
  std::size_t clusters = 1;
  bool reuses_steps = true;  // The reference executor never does.
};

}  // namespace fabricsim::sim
