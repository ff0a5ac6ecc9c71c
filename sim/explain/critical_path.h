// Follows the servers' trace back from the end of a step.
#pragma once

#include <optional>
#include <vector>

#include "sim/record/port_history.h"
#include "sim/record/recording.h"

namespace fabricsim::sim {

// One thing that a job waited for. Between two legs it computed, copied or signalled.
struct Leg {
  WaitKind kind = WaitKind::data;
  std::uint32_t subject = 0;  // This and `number` mean what they do in a Mark.
  std::uint32_t number = 0;
  Bytes size;
  Span span;
  // For an independent flow: how long its NIC needs for the flows that start with it, itself among
  // them.
  std::optional<double> round_ps{};
};

// Returns the action that began the wait which ends at `end`, or null if the trace no longer has
// it.
const Action* find_start(const Recording& recording, Mark end);

// Returns the legs that led to `end` and finished after `since`, in order of time.
std::vector<Leg> trace_back(const Recording& recording, Mark end, Time since);

// For a step that has not finished, returns what released the job's latest message on each of a few
// servers.
std::vector<Mark> latest_releases(const Recording& recording, std::uint32_t job);

// Returns the share of the bytes that other jobs posted within the span, among all that left the
// connection's source or reached its destination by their scale-up links.
double others_share_of_scale_up(const Recording& recording, ConnectionId id, Span span);

// Returns the bytes that the connection's job posted within the span, to leave by the same NIC.
Bytes posted_beside(const Recording& recording, ConnectionId id, Span span);

}  // namespace fabricsim::sim
