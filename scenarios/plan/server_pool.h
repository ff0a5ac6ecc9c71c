// Shares a network's servers out among its jobs.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "scenarios/schema/scenario.h"
#include "topology/fabric.h"
#include "traffic/collectives/communicators.h"

namespace fabricsim::scenarios {

class ServerPool {
 public:
  // Throws InputError, as does take().
  ServerPool(const Scenario& scenario, const NetworkSpec& network, const topology::Fabric& fabric);

  // For a job of so many ranks, with so many on each server: see Program::block_sizes.
  using BlockSizes = std::function<std::set<std::int64_t>(std::int64_t, std::int64_t)>;

  // A GPU for each rank of a job. `ranks` is how many it needs, if it knows. A packed job gets
  // servers that keep its largest possible blocks within scale-up domains.
  std::vector<traffic::Gpu> take(std::size_t job, std::optional<std::int64_t> ranks,
                                 const BlockSizes& block_sizes = {});

 private:
  struct Demand {
    std::size_t job = 0;
    std::optional<std::int64_t> servers;
    std::optional<std::int64_t> ranks;
  };

  void reserve_listed(std::size_t job);
  std::vector<sim::NodeId> choose(const Demand& demand, const BlockSizes& block_sizes);
  [[nodiscard]] std::vector<sim::NodeId> pack(const Demand& demand, std::size_t count,
                                              const BlockSizes& block_sizes) const;
  [[nodiscard]] std::int64_t gpus_to_use(std::size_t job, std::span<const sim::NodeId> chosen,
                                         std::optional<std::int64_t> ranks) const;

  const Scenario& scenario_;
  std::vector<traffic::Member> servers_;
  std::uint32_t usual_nic_count_ = 0;
  bool has_multi_server_domains_ = false;
  std::set<sim::NodeId> free_;  // Of those with the usual number of NICs.
};

}  // namespace fabricsim::scenarios
