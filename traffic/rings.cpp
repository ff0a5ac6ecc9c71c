#include "traffic/rings.h"

#include <algorithm>

namespace fabricsim::traffic {
namespace {

// From NCCL's src/graph/connect.cc and src/enqueue.cc.
constexpr std::int64_t kChannelsPerNic = 2;
constexpr std::int64_t kMostChannels = 64;
constexpr Bytes kLeastPerChannel = 32_KiB;

}  // namespace

std::vector<Group> form_groups(std::span<const Member> members, Grouping grouping) {
  const std::uint32_t gpus = members.front().gpus;
  std::vector<Group> groups(grouping == Grouping::all ? 1 : gpus);
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (i == 0 || members[i].domain != members[i - 1].domain) {
      for (Group& group : groups) group.emplace_back();
    }
    for (std::uint32_t position = 0; position < gpus; ++position) {
      groups[position % groups.size()].back().push_back(members[i].first_gpu + position);
    }
  }
  return groups;
}

std::int64_t rank_count(const Group& group) {
  std::int64_t ranks = 0;
  for (const Island& island : group) ranks += std::ssize(island);
  return ranks;
}

std::int64_t channel_count(const Group& group, Bytes size, std::optional<std::int64_t> wanted) {
  const std::int64_t nics = std::ssize(*std::ranges::max_element(group, {}, &Island::size));
  return std::clamp<std::int64_t>(size.count() / kLeastPerChannel.count(), 1,
                                  wanted.value_or(std::min(kChannelsPerNic * nics, kMostChannels)));
}

std::vector<sim::Connection> ring_of(const Group& group, std::int64_t channel) {
  const auto gpu = [&](std::size_t island, std::size_t turn) {
    const Island& gpus = group[island % group.size()];
    return gpus[(channel + turn) % gpus.size()];
  };
  std::vector<sim::Connection> ring;
  for (std::size_t island = 0; island < group.size(); ++island) {
    for (std::size_t turn = 0; turn < group[island].size(); ++turn) {
      const bool leaves = group.size() > 1 && turn + 1 == group[island].size();
      ring.push_back(
          {.source = gpu(island, turn),
           .destination = leaves ? gpu(island + 1, 0) : gpu(island, turn + 1),
           .medium = leaves ? sim::Connection::Medium::network : sim::Connection::Medium::scale_up,
           .exit = gpu(island, 0)});
    }
  }
  return ring;
}

}  // namespace fabricsim::traffic
