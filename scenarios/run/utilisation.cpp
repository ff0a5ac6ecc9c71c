#include "scenarios/run/utilisation.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "sim/base/span.h"

namespace fabricsim::scenarios {
namespace {

std::string role_of(const topology::Device& device) {
  if (device.is_aggregation_node) return "SHARP";
  return device.is_storage ? "storage" : tier_name(device.tier);
}

sim::Span active_span(const sim::Results& results, std::size_t first_job, std::size_t jobs) {
  Time first = kEndOfTime;
  Time last;
  const auto add = [&](std::uint32_t job, Time start, Time finish) {
    if (job < first_job || job >= first_job + jobs || start == kNotReached) return;
    first = std::min(first, start);
    last = std::max(last, finish == kNotReached ? results.end : finish);
  };
  for (const sim::FlowRecord& flow : results.flows) add(flow.job, flow.start, flow.finish);
  for (const sim::StepRecord& step : results.steps) {
    add(step.job, step.times.start, step.times.finish);
  }
  return {std::min(first, last), last};
}

LinkLoad load_of(const LinkKinds::Kind& kind, Bytes peak, const sim::Results& results,
                 const PortRates& rates, sim::Span span) {
  const Time active = span.to - span.from;
  LinkLoad load{.links = kind.name};
  double bytes = 0;
  double rate = 0;
  for (const std::size_t id : kind.ports) {
    const sim::PortRecord& port = results.ports[id];
    bytes += port.counters.tx_bytes.real();
    const double own_rate = rates.of(id, span.from, span.to);
    rate += own_rate;
    load.busiest_link =
        std::max(load.busiest_link, share_of_rate(port.counters.tx_bytes.real(), own_rate, active));
    load.paused +=
        port.counters.paused.real() / active.real() / static_cast<double>(kind.ports.size());
  }
  load.mean = share_of_rate(bytes, rate, active);
  // All of the traffic may be shorter than one interval.
  load.peak = std::max(load.mean, share_of_rate(peak.real(), rate, results.peaks.interval));
  return load;
}

}  // namespace

std::string tier_name(int tier) {
  constexpr std::array kNames{"NIC", "leaf", "spine", "super-spine"};
  return tier < std::ssize(kNames) ? kNames[tier] : fmt::format("tier {}", tier);
}

LinkKinds sort_links(std::span<const BuiltNetwork> networks) {
  LinkKinds links;
  std::size_t port = 0;
  for (std::size_t network = 0; network < networks.size(); ++network) {
    const topology::Fabric& fabric = networks[network].fabric;
    // By the place on the way up the tiers and down again, and then by the two ends.
    std::map<std::tuple<bool, int, int, bool, bool>, LinkKinds::Kind> kinds;
    for (sim::NodeId node = 0; node < fabric.node_count(); ++node) {
      for (const sim::Link& link : fabric.node(node).ports) {
        const topology::Device& from = fabric.devices[node];
        const topology::Device& to = fabric.devices[link.peer];
        LinkKinds::Kind& kind = kinds[{from.is_aggregation_node || to.is_aggregation_node,
                                       to.tier > from.tier ? from.tier : 100 - from.tier, to.tier,
                                       from.is_storage, to.is_storage}];
        if (kind.ports.empty()) {
          kind = {.network = network, .name = role_of(from) + " to " + role_of(to), .ports = {}};
        }
        kind.ports.push_back(port++);
      }
    }
    links.of_port.resize(port);
    for (auto& [order, kind] : kinds) {
      for (const std::size_t id : kind.ports) {
        links.of_port[id] = static_cast<std::uint16_t>(links.kinds.size());
      }
      links.kinds.push_back(std::move(kind));
    }
  }
  return links;
}

std::vector<NetworkLoad> measure_loads(const Plan& plan, const LinkKinds& links,
                                       const sim::Results& results,
                                       std::span<const LinkChange> changes) {
  std::vector<NetworkLoad> loads;
  const PortRates rates{results.ports, changes};
  std::size_t first_job = 0;
  for (std::size_t i = 0; i < plan.subnets.size(); first_job += plan.subnets[i++].jobs.size()) {
    NetworkLoad load{.network = plan.scenario->networks[i].name,
                     .peak_interval = results.peaks.interval,
                     .pfc_pauses = 0,
                     .links = {}};
    const sim::Span active = active_span(results, first_job, plan.subnets[i].jobs.size());
    for (std::size_t id = 0; id < links.kinds.size(); ++id) {
      const LinkKinds::Kind& kind = links.kinds[id];
      if (kind.network != i || active.length() == 0) continue;
      for (const std::size_t port : kind.ports) {
        load.pfc_pauses += results.ports[port].counters.pauses_sent;
      }
      if (LinkLoad each = load_of(kind, results.peaks.bytes[id], results, rates, active);
          each.mean > 0) {
        load.links.push_back(std::move(each));
      }
    }
    if (!load.links.empty()) loads.push_back(std::move(load));
  }
  return loads;
}

}  // namespace fabricsim::scenarios
