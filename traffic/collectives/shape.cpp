#include "traffic/collectives/shape.h"

#include <map>

namespace fabricsim::traffic {

Shape::Shape(std::span<const Gpu> gpus) : smallest_island_{static_cast<Rank>(gpus.size())} {
  using Numbering = std::map<std::uint32_t, std::uint32_t>;
  const auto number = [](Numbering& known, std::uint32_t id) {
    return known.try_emplace(id, known.size()).first->second;
  };
  Numbering servers;
  Numbering domains;
  Numbering rails;
  Numbering nics;
  for (Rank rank = 0; rank < gpus.size(); ++rank) {
    const Gpu& gpu = gpus[rank];
    if (rank == 0 || gpu.domain != gpus[rank - 1].domain) {
      starts_.push_back(rank);
      first_nics_.push_back(static_cast<Rank>(places_beside_nics_.size()));
    }
    if (rank + 1 == gpus.size() || gpu.nic != gpus[rank + 1].nic) {
      places_beside_nics_.push_back(rank - starts_.back());
    }
    positions_.push_back({.server = number(servers, gpu.server),
                          .domain = number(domains, gpu.domain),
                          .rail = number(rails, gpu.rail),
                          .nic = number(nics, gpu.nic)});
  }
  starts_.push_back(static_cast<Rank>(gpus.size()));
  first_nics_.push_back(static_cast<Rank>(places_beside_nics_.size()));

  for (Rank island = 0; island < islands(); ++island) {
    smallest_island_ = std::min(smallest_island_, size_of(island));
    largest_island_ = std::max(largest_island_, size_of(island));
    most_nics_ = std::max(most_nics_, nics_in(island));
  }
}

Rank Shape::relay_toward(Rank sender, Rank receiver) const {
  const std::uint32_t server = positions_[sender].server;
  Rank rank = sender;
  while (rank > 0 && positions_[rank - 1].server == server) --rank;
  for (; rank < ranks() && positions_[rank].server == server; ++rank) {
    if (positions_[rank].rail == positions_[receiver].rail) return rank;
  }
  return sender;
}

void Shape::add_switch_trees(std::span<const sim::AggregationTree> trees) {
  std::vector<SwitchTree>& of_nic = switch_trees_.emplace_back();
  for (const sim::AggregationTree& tree : trees) {
    of_nic.push_back({.first_rank = ranks_and_aggregation_nodes(),
                      .parents = tree.parents,
                      .leaves = tree.leaves});
    aggregation_nodes_ += static_cast<Rank>(tree.nodes.size());
  }
}

}  // namespace fabricsim::traffic
