// Lays NCCL's rings over a job's GPUs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/job.h"

namespace fabricsim::traffic {

enum class Grouping : std::uint8_t { all, same_rank };

// A server of a job.
struct Member {
  sim::NodeId server = 0;
  std::uint32_t domain = 0;  // Its scale-up domain.
  sim::NicId first_gpu = 0;
  std::uint32_t gpus = 0;
};

// The ranks that reduce together, in rank order. An island is a run of them that one scale-up
// network joins: usually a server.
using Island = std::vector<sim::NicId>;
using Group = std::vector<Island>;

// `members` are in rank order, and have equally many GPUs.
std::vector<Group> form_groups(std::span<const Member> members, Grouping grouping);

std::int64_t rank_count(const Group& group);

// The channels that carry `size`: `wanted`, or else two per NIC of an island, but fewer for a
// small size.
std::int64_t channel_count(const Group& group, Bytes size, std::optional<std::int64_t> wanted);

// The connections of one channel, in the order of its ring. It enters an island at one GPU's NIC,
// visits every GPU over the scale-up network, and leaves by the same NIC, so it stays on one rail.
std::vector<sim::Connection> ring_of(const Group& group, std::int64_t channel);

}  // namespace fabricsim::traffic
