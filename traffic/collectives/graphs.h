// What NCCL 2.30 works out when a group is made: how many channels it has, and which bandwidth it
// expects of each. NCCL searches for them (src/graph/search.cc). Where a switch joins the GPUs of
// an island, the results of that search have the closed form that is used here.
#pragma once

#include <cstdint>

#include "traffic/collectives/method.h"
#include "traffic/collectives/shape.h"

namespace fabricsim::traffic {

// The result of one search. The bandwidths are per channel and in GB/s, within and between islands.
// They only guide NCCL's choices: no simulated time comes from them.
struct Graph {
  std::int64_t channels = 0;
  double intra = 0;
  double inter = 0;
};

struct Graphs {
  Graph ring;
  Graph tree;
  Graph nvls;  // Its channels are the heads: the GPUs that each reduce a share of the data.

  // A ring leaves an island by another NIC than it entered, which saves it a hop over NVLink. NCCL
  // lays it so only if NVLink is the limit. Islands take turns at the two NICs, so that each link
  // keeps to a rail, but for the last if they are odd in number.
  bool crosses_nics = false;

  // Channel c of a ring or a tree enters an island by its NIC c modulo this. Such a run of channels
  // takes one of the two binary trees, and the next run the other.
  std::int64_t channels_per_run = 0;

  // The next four are the counts that NCCL_DEBUG=INFO prints as "coll channels", "nvls channels",
  // "p2p channels" and "p2p channels per peer".
  std::int64_t channels = 0;
  std::int64_t nvls_channels = 0;
  std::int64_t send_channels = 0;
  std::int64_t send_channels_per_peer = 0;

  bool has_nvls = false;  // Whether NCCL considers NVLS at all.
  Bytes nvls_chunk;
  Bytes nvls_tree_chunk;
  Bytes send_chunk;
};

// A GPU of no architecture is planned for with Hopper's tables.
inline Architecture tables_for(const NcclConfig& nccl) {
  return nccl.architecture.value_or(Architecture::hopper);
}

// Returns how many NVLinks NCCL finds on each GPU.
std::int64_t nvlink_count(const NcclConfig& nccl, Rate scale_up);

Graphs search_graphs(const Shape& shape, const Method& method);

}  // namespace fabricsim::traffic
