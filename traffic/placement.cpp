#include "traffic/placement.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "sim/base/random.h"

namespace fabricsim::traffic {

std::vector<sim::NodeId> place_at_random(std::vector<sim::NodeId> free, std::size_t count,
                                         std::uint64_t seed, std::uint64_t job) {
  RandomStream{seed, Purpose::placement, {job}}.shuffle(free);
  free.resize(count);
  return free;
}

std::vector<sim::NodeId> place_in_segments(std::span<const sim::NodeId> free, std::size_t count,
                                           std::size_t segment,
                                           std::span<const JobServer> members) {
  std::vector<sim::NodeId> chosen;
  while (chosen.size() < count) {
    if (free.empty()) return {};
    const auto is_in_next_domain = [&](sim::NodeId server) {
      return members[server].domain != members[free.front()].domain;
    };
    const std::size_t here = std::ranges::find_if(free, is_in_next_domain) - free.begin();
    const std::size_t wanted = count - chosen.size();
    std::ranges::copy(free.first(wanted <= here ? wanted : here / segment * segment),
                      std::back_inserter(chosen));
    free = free.subspan(here);
  }
  return chosen;
}

void order_ranks(std::vector<sim::NodeId>& servers, RankOrder order, std::uint64_t seed,
                 std::uint64_t job, std::span<const JobServer> members) {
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
