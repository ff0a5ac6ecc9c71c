// What a run records of why it took as long as it did (docs/guide/explain.md).
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/api/network.h"

namespace fabricsim::sim {

enum class CauseKind : std::uint8_t {
  oversubscription,
  ecmp_collision,
  incast,
  pfc_victim,
  failure,
  straggler,
  loss,
  deadlock,
  congestion_control,
  timeout,
  scale_up,
  latency,
  window,
  placement,
  unexplained,
};
inline constexpr std::array kCauseNames{
    "oversubscription", "ecmp_collision", "incast",   "pfc_victim",         "failure",
    "straggler",        "loss",           "deadlock", "congestion_control", "timeout",
    "scale_up",         "latency",        "window",   "placement",          "unexplained"};

// What a job can wait for.
enum class WaitKind : std::uint8_t {
  nothing,
  data,
  clear_to_send,
  ack,
  overrun,  // A GPU that computes for longer than usual.
};

// A job is an index into Results::job_names, and a port an index into Results::ports.
struct Findings {
  // Where one kind of cause cost one job time.
  struct Place {
    std::uint32_t job = 0;
    CauseKind kind = CauseKind::oversubscription;
    std::optional<std::uint32_t> port;
    std::string where;     // Empty for the lesser places of a step, taken together.
    std::string evidence;  // Describes the time at which the place cost most.
  };
  struct Loss {
    std::uint32_t step = 0;
    std::uint32_t place = 0;
    Time lost;
  };
  // A job of independent flows has one step here, which is its mean round.
  struct Step {
    std::uint32_t job = 0;
    std::uint32_t step = 0;
    Time ideal;   // The step's losses add up to `actual` less this.
    Time actual;  // Until the end of the run, if the step did not finish.
    bool finished = true;
    // False if the step was too long to trace whole, or only some rounds were looked at.
    bool exact = true;
    bool detailed = false;  // Whether it has its legs, pause tree and victims.
    std::int64_t legs = 0;  // This and `victims` also count the rows that were not kept.
    std::int64_t victims = 0;
    std::int64_t rounds = 1;  // Of independent flows.
    Time in_transfers{};      // The time that its critical path spent in them. It is not stored.
  };
  // One wait on the critical path.
  struct Leg {
    std::uint32_t job = 0;
    std::uint32_t step = 0;
    WaitKind kind = WaitKind::data;
    NicId source = 0;
    NicId destination = 0;
    Bytes size;
    Time start;
    Time finish;
    Time lost;
    std::optional<std::uint32_t> place;  // The place that caused most of `lost`.
  };
  // A port that congested, or one that was held because of its parent.
  struct Pause {
    std::uint32_t job = 0;
    std::uint32_t step = 0;
    std::uint32_t port = 0;
    std::string name;
    std::optional<std::uint32_t> parent;  // An index into `pauses`, before this one.
    Time first;
    Time held;
  };
  // A flow that was paused for congestion that it had no part in.
  struct Victim {
    std::uint32_t job = 0;
    std::uint32_t step = 0;
    std::uint32_t owner = 0;  // The flow's own job.
    NicId source = 0;
    NicId destination = 0;
    std::uint32_t held_at = 0;  // An index into `pauses`.
  };
  struct Transfer {
    std::uint32_t job = 0;
    NicId source = 0;
    NicId destination = 0;
    Bytes size;
    Time start;
    Time finish;
  };
  // One pause, from the sending of the PAUSE frame to the sending of its resume.
  struct Hold {
    std::uint32_t port = 0;
    Time start;
    Time finish = kNotReached;
  };

  std::vector<Place> places;
  std::vector<Loss> losses;
  std::vector<Step> steps;
  std::vector<Leg> legs;
  std::vector<Pause> pauses;
  std::vector<Victim> victims;
  std::vector<std::uint32_t> deadlock;  // The ports of its cycle.
  // Even samples of the whole run, in order of their starts, and how many the run had.
  std::vector<Transfer> transfers;
  std::vector<Hold> holds;
  std::int64_t transfers_in_run = 0;
  std::int64_t holds_in_run = 0;
};

}  // namespace fabricsim::sim
