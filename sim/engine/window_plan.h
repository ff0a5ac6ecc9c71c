// Chooses the length of a window, and which units are too close together to run it apart.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "sim/engine/event.h"

namespace fabricsim::sim {

// Nothing passes between two units faster than `least`, and no packet takes longer than `most`.
struct Coupling {
  UnitId first = 0;
  UnitId second = 0;
  Time least;
  Time most;
};

struct Lookahead {
  std::size_t units = 0;
  std::size_t most_inlets = 1;
  std::vector<Coupling> couplings;
  // The least delay of a control event between any two units.
  Time control_latency = kEndOfTime;
};

struct WindowPlan {
  static constexpr std::uint32_t kAlone = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::size_t kLargestRing = 64;

  Time window;
  int inlet_bits = 0;                   // An offset within a window and an inlet share 32 bits.
  std::size_t ring_size = 0;            // Inboxes per unit, a power of two.
  std::vector<std::uint32_t> group_of;  // By unit, or kAlone.
  std::vector<std::vector<UnitId>> groups;
  // All units, ordered so that those which exchange most are neighbours. Each thread takes a
  // consecutive part of this list.
  std::vector<UnitId> line;
};

// Returns one length of window for models that advance together.
Time choose_window(std::span<const Lookahead> lookaheads);
WindowPlan plan_windows(const Lookahead& lookahead, Time window);

}  // namespace fabricsim::sim
