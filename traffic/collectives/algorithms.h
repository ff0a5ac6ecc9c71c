// The built-in algorithms (docs/model/collectives.md). Each makes channel `number` for a shape,
// which must outlive it.
#pragma once

#include <memory>

#include "traffic/collectives/channel.h"

namespace fabricsim::traffic {

// For AllReduce, AllGather, ReduceScatter, Broadcast and Reduce.
std::unique_ptr<Channel> ring_channel(const Shape& shape, std::int64_t number, bool crosses_nics);

// For AllReduce.
std::unique_ptr<Channel> tree_channel(const Shape& shape, std::int64_t number);
std::unique_ptr<Channel> nvls_channel(const Shape& shape, std::int64_t number);
std::unique_ptr<Channel> hierarchical_channel(const Shape& shape, std::int64_t number);
std::unique_ptr<Channel> halving_doubling_channel(const Shape& shape, std::int64_t number);

// For sends and receives. Each rank is linked to the `peers` after it, and serves `concurrency` at
// a time.
std::unique_ptr<Channel> direct_channel(const Shape& shape, std::int64_t number, Rank peers,
                                        Rank concurrency);

}  // namespace fabricsim::traffic
