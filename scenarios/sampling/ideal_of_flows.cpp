#include "scenarios/sampling/ideal_of_flows.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/record/sender_loads.h"

namespace fabricsim::scenarios::sampling {

Time ideal_of_flows(const SampledNetwork& network, std::uint32_t job) {
  const Operations& operations = *network.operations;
  const sim::Subnet& subnet = operations.subnet();
  const sim::Layout& layout = operations.links().layout();
  const Operations::Job& own = operations.jobs()[job];
  const bool is_chained = subnet.jobs[job]->structure() == sim::Job::Structure::chained_flows;
  // What a flow takes beyond its sending, when it is alone.
  const auto latency_of = [&](const Operation& flow) {
    return network.timings[flow.family].tail().real();
  };

  std::map<Time, std::vector<const Operation*>> rounds;
  for (const Operation& flow :
       operations.all().subspan(own.first_operation, own.flows->flows().size())) {
    rounds[is_chained ? Time{} : own.flows->flows()[flow.connection].start].push_back(&flow);
  }
  double sum = 0;
  for (const auto& [start, flows] : rounds) {
    sim::SenderLoads loads{subnet, layout};
    double longest = 0;
    for (const Operation* flow : flows) {
      loads.add(own.first_connection + flow->connection, flow->size);
      longest = std::max(
          longest, loads.of_sender(own.first_connection + flow->connection) + latency_of(*flow));
    }
    sum += longest;
  }
  if (!is_chained) return Time{std::llround(sum / static_cast<double>(rounds.size()))};

  const StepPath& path = network.timeline.jobs[job].paths.front();
  double along_path = path.length.real();
  for (const Leg& leg : path.legs) {
    const Transfer& transfer = network.timeline.transfers[leg.what.index];
    const Operation& flow = operations[transfer.operation];
    along_path -=
        (leg.finish - leg.start).real() - latency_of(flow) -
        (transfer.work *
         sim::sending_time(subnet, layout, own.first_connection + flow.connection, flow.size));
  }
  return Time{std::llround(std::max(sum, along_path))};
}

}  // namespace fabricsim::scenarios::sampling
