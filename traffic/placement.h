// Chooses a job's servers, and the order of its ranks on them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/api/network.h"

namespace fabricsim::traffic {

// A server of a job.
struct JobServer {
  sim::NodeId server = 0;
  std::uint32_t domain = 0;  // Its scale-up domain.
  sim::NicId first_nic = 0;
  std::uint32_t nics = 0;
};

enum class Placement : std::uint8_t { packed, random };
enum class RankOrder : std::uint8_t { topology, shuffled, listed };

// Picks `count` of the `free` servers, which are in ascending order. The draws depend only on the
// seed and the job's number, so every wiring sees the same.
std::vector<sim::NodeId> place_at_random(std::vector<sim::NodeId> free, std::size_t count,
                                         std::uint64_t seed, std::uint64_t job);

// Picks the first `count` of the `free` servers such that each run of `segment` lies within one
// scale-up domain, as Slurm's --segment does. Returns none if there are not enough. `members` is
// indexed by server.
std::vector<sim::NodeId> place_in_segments(std::span<const sim::NodeId> free, std::size_t count,
                                           std::size_t segment, std::span<const JobServer> members);

// Puts `servers` in rank order. Shuffling keeps each scale-up domain together, as NCCL does.
// `members` is indexed by server.
void order_ranks(std::vector<sim::NodeId>& servers, RankOrder order, std::uint64_t seed,
                 std::uint64_t job, std::span<const JobServer> members);

}  // namespace fabricsim::traffic
