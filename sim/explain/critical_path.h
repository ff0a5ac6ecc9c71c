// Follows the servers' trails back from the end of a step.
#pragma once

#include <optional>
#include <vector>

#include "sim/model/endpoints.h"
#include "sim/record/port_history.h"

namespace fabricsim::sim {

// One thing that a job waited for. Between two legs it computed, copied or signalled.
struct Leg {
  Mark::Kind kind = Mark::Kind::data;
  std::uint32_t subject = 0;  // As in a Mark, and so is the number.
  std::uint32_t number = 0;
  Bytes size;
  Span span;
};

// Null if it has been forgotten.
const Footprint* find_start(const Endpoints& endpoints, Mark end);

// The legs that led to `end` and finished after `since`, in order of time.
std::vector<Leg> trace_back(const Endpoints& endpoints, Mark end, Time since);

// For a step that has not finished: what released the job's latest message on each of a few
// servers.
std::vector<Mark> latest_releases(const Endpoints& endpoints, std::uint32_t job);

// What the job posted within the span, to leave by the same NIC as that connection.
Bytes posted_beside(const Endpoints& endpoints, ConnectionId id, Span span);

}  // namespace fabricsim::sim
