// Shares a network's servers out among its jobs.
#pragma once

#include <optional>
#include <vector>

#include "scenarios/scenario.h"
#include "topology/fabric.h"
#include "traffic/collectives/communicators.h"

namespace fabricsim::scenarios {

class ServerPool {
 public:
  // Throws InputError, as does take().
  ServerPool(const Scenario& scenario, const NetworkSpec& network, const topology::Fabric& fabric);

  // A GPU for each rank of a job. `ranks` is how many it needs, if it knows.
  std::vector<traffic::Gpu> take(std::size_t job, std::optional<std::int64_t> ranks);

 private:
  void take_listed(std::size_t job);
  [[nodiscard]] std::uint32_t usual_nic_count() const;
  std::vector<sim::NodeId> choose(std::size_t job, std::optional<std::int64_t> wanted);
  [[nodiscard]] std::int64_t gpus_to_use(std::size_t job, std::span<const sim::NodeId> chosen,
                                         std::optional<std::int64_t> ranks) const;

  const Scenario& scenario_;
  std::vector<traffic::Member> servers_;
  std::vector<bool> taken_;
};

}  // namespace fabricsim::scenarios
