#include "traffic/placement.h"

#include <algorithm>
#include <map>

#include "sim/random.h"

namespace fabricsim::traffic {

std::vector<sim::NodeId> place(std::vector<sim::NodeId> free, std::size_t count,
                               Placement placement, std::uint64_t seed, std::uint64_t job) {
  if (placement == Placement::random) RandomStream{seed, Purpose::placement, {job}}.shuffle(free);
  free.resize(count);
  return free;
}

void order_ranks(std::vector<sim::NodeId>& servers, RankOrder order, std::uint64_t seed,
                 std::uint64_t job, std::span<const Member> members) {
  if (order == RankOrder::listed) return;
  std::ranges::sort(servers);
  if (order != RankOrder::shuffled) return;
  RandomStream{seed, Purpose::rank_order, {job}}.shuffle(servers);

  std::map<std::uint32_t, std::size_t> place_of;
  for (const sim::NodeId server : servers) {
    place_of.try_emplace(members[server].domain, place_of.size());
  }
  std::ranges::stable_sort(servers, {},
                           [&](sim::NodeId server) { return place_of[members[server].domain]; });
}

}  // namespace fabricsim::traffic
