// Places a job that is made of flows: a pattern, or a list from a file.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "scenarios/plan/placed_job.h"

namespace fabricsim::scenarios {
namespace {

class FlowPlacer {
 public:
  FlowPlacer(const JobSite& site, std::size_t position)
      : scenario_{site.scenario},
        network_spec_{site.spec},
        network_{site.network},
        pool_{site.pool},
        position_{position},
        spec_{scenario_.jobs[position]} {}

  PlacedJob place() {
    traffic::FlowSet set;
    std::int64_t ranks = 0;
    if (spec_.trace) {
      set = spec_.trace->flows;
      const std::vector<sim::NicId> nics = nics_of_hosts();
      ranks = std::ssize(nics);
      for (traffic::Flow& flow : set.flows) {
        flow.source = nic_of(flow.source, nics);
        flow.destination = nic_of(flow.destination, nics);
      }
    } else {
      std::vector<traffic::PatternNic> nics;
      for (const traffic::Gpu& gpu : take_gpus(std::nullopt)) {
        nics.push_back(
            {.id = gpu.nic, .server = gpu.server, .rate = network_.fabric.rate_of(gpu.nic)});
      }
      ranks = std::ssize(nics);
      set.flows = traffic::pattern_flows(spec_.pattern, nics, storage_nics(), scenario_.run.seed,
                                         position_);
    }
    for (traffic::Flow& flow : set.flows) {
      flow.start += spec_.pace.start;
      flow.priority = spec_.priority.value_or(flow.priority);
    }
    return {.position = position_,
            .ranks = ranks,
            .servers = std::move(servers_),
            .flows = std::make_shared<traffic::FlowJob>(
                spec_.name, std::move(set), network_.fabric.network.nics, spec_.trigger_latency)};
  }

 private:
  std::vector<traffic::Gpu> take_gpus(std::optional<std::int64_t> ranks) {
    std::vector<traffic::Gpu> gpus = pool_.take(position_, ranks);
    for (const traffic::Gpu& gpu : gpus) {
      if (servers_.empty() || servers_.back() != gpu.server) servers_.push_back(gpu.server);
    }
    return gpus;
  }

  // Returns the NIC of each host of a trace.
  std::vector<sim::NicId> nics_of_hosts() {
    const traffic::Rank hosts = spec_.trace->ranks.value_or(0);
    const bool is_placed = spec_.servers || !spec_.choice.listed.empty() ||
                           spec_.rank_order != traffic::RankOrder::topology;
    if (is_for_ns3(spec_.trace_options.format) && !is_placed) {
      if (auto nics = nics_by_host_number(hosts)) return std::move(*nics);
    }
    std::vector<sim::NicId> nics;
    for (const traffic::Gpu& gpu : take_gpus(hosts)) nics.push_back(gpu.nic);
    return nics;
  }

  // HPCC's flows and its wiring number hosts and switches together, and such a wiring names each
  // server after its number. Returns nothing on any other wiring.
  std::optional<std::vector<sim::NicId>> nics_by_host_number(traffic::Rank hosts) {
    const sim::Network& network = network_.fabric.network;
    const std::string prefix = network_spec_.name_prefix() + "host";
    std::map<std::string, sim::NicId> by_name;
    for (sim::NicId nic = 0; nic < network.nics.size(); ++nic) {
      by_name.try_emplace(network.nodes[network.nics[nic].server].name, nic);
    }
    if (by_name.size() != network.nics.size() || !by_name.begin()->first.starts_with(prefix)) {
      return std::nullopt;
    }
    std::vector<sim::NicId> nics(hosts, kNoNic);
    for (traffic::Rank host = 0; host < hosts; ++host) {
      const auto found = by_name.find(prefix + std::to_string(host));
      if (found == by_name.end()) continue;
      nics[host] = found->second;
      servers_.push_back(network.nics[found->second].server);
    }
    return nics;
  }

  [[nodiscard]] sim::NicId nic_of(traffic::Rank host, std::span<const sim::NicId> nics) const {
    if (nics[host] == kNoNic) {
      scenario_.reject_job(
          position_, "file",
          fmt::format("a flow has node {}, which is no host in fabric.file", host));
    }
    return nics[host];
  }

  [[nodiscard]] std::vector<sim::NicId> storage_nics() const {
    const topology::Fabric& fabric = network_.fabric;
    std::vector<std::vector<sim::NicId>> by_server;
    for (sim::NicId nic = 0; nic < fabric.network.nics.size(); ++nic) {
      if (!fabric.devices[fabric.network.nics[nic].server].is_storage) continue;
      if (fabric.network.nics[nic].first_port == 0) by_server.emplace_back();
      by_server.back().push_back(nic);
    }
    std::vector<sim::NicId> nics;
    const bool takes_all = spec_.storage.empty() || by_server.empty();
    for (std::size_t i = 0; i < (takes_all ? by_server.size() : spec_.storage.size()); ++i) {
      const std::size_t server = takes_all ? i : spec_.storage[i];
      if (server >= by_server.size()) {
        scenario_.reject_job(position_, "storage",
                             fmt::format("there is no storage server {}; valid ones: 0 to {}",
                                         server, by_server.size() - 1));
      }
      std::ranges::copy(by_server[server], std::back_inserter(nics));
    }
    return nics;
  }

  static constexpr sim::NicId kNoNic = std::numeric_limits<sim::NicId>::max();

  const Scenario& scenario_;
  const NetworkSpec& network_spec_;
  BuiltNetwork& network_;
  ServerPool& pool_;
  std::size_t position_;
  const JobSpec& spec_;
  std::vector<sim::NodeId> servers_;
};

}  // namespace

PlacedJob place_flows(const JobSite& site, std::size_t position) {
  return FlowPlacer{site, position}.place();
}

}  // namespace fabricsim::scenarios
