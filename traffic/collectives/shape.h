// How the ranks of a group fall into islands, which are runs of ranks that one scale-up network
// joins, and which NICs they have.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "traffic/collectives/collective.h"
#include "traffic/collectives/gpu.h"

namespace fabricsim::traffic {

// An island is usually a server. Groups of one shape share their channels' scripts.
class Shape {
 public:
  // Where a rank stands. Each field is numbered in the order in which the ranks reach it.
  struct Position {
    std::uint32_t server = 0;
    std::uint32_t domain = 0;
    std::uint32_t rail = 0;
    std::uint32_t nic = 0;
    auto operator<=>(const Position&) const = default;
  };

  // The aggregation nodes (SHARP) that join one NIC of each island. They count as further ranks,
  // from `first_rank` on.
  struct SwitchTree {
    Rank first_rank = 0;
    std::vector<std::uint32_t> parents;  // By node. The root is node 0, and its own parent.
    std::vector<std::uint32_t> leaves;   // By island, the node to which its NIC is cabled.
    auto operator<=>(const SwitchTree&) const = default;
  };

  // Takes the GPU of each rank in turn.
  explicit Shape(std::span<const Gpu> gpus);

  [[nodiscard]] Rank ranks() const { return starts_.back(); }
  [[nodiscard]] Rank islands() const { return static_cast<Rank>(starts_.size() - 1); }
  [[nodiscard]] Rank size_of(Rank island) const { return starts_[island + 1] - starts_[island]; }
  [[nodiscard]] Rank smallest_island() const { return smallest_island_; }
  [[nodiscard]] Rank largest_island() const { return largest_island_; }
  // Places count round the island.
  [[nodiscard]] Rank rank_at(Rank island, std::int64_t place) const {
    return starts_[island] + static_cast<Rank>(place % size_of(island));
  }
  [[nodiscard]] Rank island_of(Rank rank) const {
    return static_cast<Rank>(std::ranges::upper_bound(starts_, rank) - starts_.begin() - 1);
  }
  [[nodiscard]] bool same_island(Rank first, Rank second) const {
    return first < ranks() && island_of(first) == island_of(second);
  }
  [[nodiscard]] const Position& position_of(Rank rank) const { return positions_[rank]; }

  [[nodiscard]] Rank nics_in(Rank island) const {
    return first_nics_[island + 1] - first_nics_[island];
  }
  [[nodiscard]] Rank most_nics() const { return most_nics_; }
  // Returns the place in an island of the last GPU beside one of its NICs, which count round it.
  [[nodiscard]] Rank place_beside_nic(Rank island, std::int64_t nic) const {
    return places_beside_nics_[first_nics_[island] + (nic % nics_in(island))];
  }
  // Returns the rank in the sender's server whose NIC is on the receiver's rail, or else the
  // sender.
  [[nodiscard]] Rank relay_toward(Rank sender, Rank receiver) const;

  // Adds the trees that join the islands' next NICs, in the order of place_beside_nic(). There is
  // one for each of a NIC's links.
  void add_switch_trees(std::span<const sim::AggregationTree> trees);
  [[nodiscard]] bool has_switch_trees() const { return !switch_trees_.empty(); }
  // Both numbers count round.
  [[nodiscard]] const SwitchTree& switch_tree(std::int64_t nic, std::int64_t link) const {
    const std::vector<SwitchTree>& of_nic = switch_trees_[nic % std::ssize(switch_trees_)];
    return of_nic[link % std::ssize(of_nic)];
  }
  [[nodiscard]] Rank ranks_and_aggregation_nodes() const { return ranks() + aggregation_nodes_; }

  auto operator<=>(const Shape&) const = default;

 private:
  std::vector<Rank> starts_;  // Each island's first rank, and then the number of ranks.
  std::vector<Position> positions_;
  std::vector<Rank> first_nics_;  // Like `starts_`, for the next list.
  std::vector<Rank> places_beside_nics_;
  std::vector<std::vector<SwitchTree>> switch_trees_;  // By NIC and link.
  Rank smallest_island_ = 0;
  Rank largest_island_ = 0;
  Rank most_nics_ = 0;
  Rank aggregation_nodes_ = 0;
};

}  // namespace fabricsim::traffic
