// What NCCL chooses for the groups of a job, to hold against its own NCCL_DEBUG=INFO output.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scenarios/plan/plan.h"

namespace fabricsim::scenarios {

// The calls of one collective that a group carries out in the same way.
struct CallChoice {
  traffic::Collective collective = traffic::Collective::allreduce;
  const traffic::Algorithm* algorithm = nullptr;
  traffic::Protocol protocol = traffic::Protocol::simple;
  std::int64_t channels = 0;     // For sends and receives, those of each peer.
  std::int64_t queue_pairs = 0;  // Those of one group that carry the call's data.
  Bytes smallest;
  Bytes largest;
};

// The groups of one kind and shape.
struct GroupCalls {
  std::string kind;
  std::int64_t ranks = 0;
  traffic::Graphs graphs;
  std::vector<CallChoice> calls;
};

// Returns nothing for a job of flows.
std::vector<GroupCalls> group_calls(const Plan& plan, const PlacedJob& job);

}  // namespace fabricsim::scenarios
