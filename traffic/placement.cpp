#include "traffic/placement.h"

#include <algorithm>

#include "sim/random.h"

namespace fabricsim::traffic {

std::vector<sim::NodeId> place(std::vector<sim::NodeId> free, std::size_t count,
                               Placement placement, std::uint64_t seed, std::uint64_t job) {
  if (placement == Placement::random) RandomStream{seed, Purpose::placement, {job}}.shuffle(free);
  free.resize(count);
  return free;
}

void order_ranks(std::vector<sim::NodeId>& servers, RankOrder order, std::uint64_t seed,
                 std::uint64_t job) {
  if (order == RankOrder::listed) return;
  std::ranges::sort(servers);
  if (order == RankOrder::shuffled) RandomStream{seed, Purpose::rank_order, {job}}.shuffle(servers);
}

}  // namespace fabricsim::traffic
