#include "sim/model/endpoints.h"

namespace fabricsim::sim {

Endpoints::Endpoints(const Subnet& subnet, UnitId first)
    : network{subnet.network},
      config{subnet.config},
      plan{subnet.plan},
      first_unit{first},
      connections(plan.connections.size()),
      gpus(network.nics.size()) {
  ConnectionId next = 0;
  for (Job* const job : subnet.jobs) {
    const auto index = static_cast<std::uint32_t>(jobs.size());
    jobs.push_back({.job = job, .first_connection = next});
    for (std::size_t i = 0; i < job->connections().size(); ++i) connections[next++].job = index;
  }
}

}  // namespace fabricsim::sim
