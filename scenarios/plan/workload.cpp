#include "scenarios/plan/workload.h"

#include <fmt/format.h>

#include <algorithm>

#include "traffic/job_error.h"

namespace fabricsim::scenarios {
namespace {

PlacedJob place_job(const JobSite& site, std::size_t position) {
  const JobSpec& spec = site.scenario.jobs[position];
  std::ranges::copy(spec.notes, std::back_inserter(site.network.notes));
  try {
    return is_made_of_flows(spec.kind) ? place_flows(site, position)
                                       : place_program(site, position);
  } catch (const traffic::JobError& error) {
    site.scenario.reject_job(position, "", error.what());
  }
}

void check_flow(const Scenario& scenario, std::size_t position, const topology::Fabric& fabric) {
  const traffic::Flow& flow = scenario.flows[position].flow;
  const std::string where = fmt::format("flows.{}", position);
  check_nic(scenario, where, "src", flow.source, fabric);
  check_nic(scenario, where, "dst", flow.destination, fabric);
  if (flow.source == flow.destination) {
    scenario.reject(where, {"dst"}, fmt::format("NIC {} cannot send to itself", flow.source));
  }
}

}  // namespace

Workload place_workload(const Scenario& scenario, const NetworkSpec& spec,
                        const topology::RouteMap& routes, BuiltNetwork& network) {
  Workload workload;
  traffic::FlowSet set;
  for (std::size_t position = 0; position < scenario.flows.size(); ++position) {
    if (scenario.flows[position].network != spec.name) continue;
    check_flow(scenario, position, network.fabric);
    set.flows.push_back(scenario.flows[position].flow);
    workload.flows.positions.push_back(position);
  }
  if (!set.flows.empty()) {
    workload.flows.job =
        std::make_shared<traffic::FlowJob>(std::string{traffic::FlowJob::kPlainName},
                                           std::move(set), network.fabric.network.nics, kEndOfTime);
  }

  ServerPool pool{scenario, spec, network.fabric};
  const topology::Pxn pxn = topology::effective_pxn(network.fabric, routes, spec.plan);
  std::int64_t connections = 0;
  for (std::size_t position = 0; position < scenario.jobs.size(); ++position) {
    if (scenario.jobs[position].network != spec.name) continue;
    workload.jobs.push_back(place_job({scenario, spec, network, pool, pxn}, position));
    connections += std::ssize(workload.jobs.back().job()->connections()) * spec.plan.queue_pairs;
    if (connections > traffic::kMaxConnections) {
      scenario.reject_job(position, "",
                          fmt::format("connections times queue pairs come to {}; the limit is {}",
                                      connections, traffic::kMaxConnections));
    }
  }
  find_idle_traffic_keys(scenario, spec, workload, network);
  return workload;
}

}  // namespace fabricsim::scenarios
