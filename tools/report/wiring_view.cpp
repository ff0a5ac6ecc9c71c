#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "scenarios/run/utilisation.h"
#include "tools/report/node_groups.h"
#include "tools/report/views.h"

namespace fabricsim::tools {
namespace {

// Returns each port's load in its busiest bin.
std::vector<double> peak_loads(const PortSeries& port_series) {
  const std::vector<sim::PortRecord>& ports = port_series.stored.ports;
  std::vector<double> peaks(ports.size());
  for (std::size_t bin = 0; bin < port_series.series.bins; ++bin) {
    const Time length = port_series.start_of(bin + 1) - port_series.start_of(bin);
    for (std::size_t port = 0; port < ports.size(); ++port) {
      const auto bytes =
          static_cast<double>(port_series.series.tx_bytes[port_series.cell(bin, port)]);
      peaks[port] = std::max(peaks[port], rounded_load(bytes, ports[port].rate.real(), length));
    }
  }
  return peaks;
}

View group_view(const StoredPorts& stored, const NodeGroup& group) {
  const StoredNode& first = stored.nodes[group.front()];
  const std::string& last = stored.nodes[group.back()].name;
  const bool is_range = group.back() - group.front() + 1 == group.size();
  std::string name = first.name;
  if (group.size() > 1) {
    name += is_range ? " to " + last : fmt::format(" and {} more", group.size() - 1);
  }
  return {{"name", name}, {"tier", first.tier}, {"nodes", group.size()}};
}

// Describes one direction of the cables between two groups, by the worst of their ports.
View bundle_view(const PortSeries& port_series, const std::vector<std::size_t>& members,
                 const std::vector<double>& peaks) {
  const std::vector<sim::PortRecord>& ports = port_series.stored.ports;
  const auto load_of = [&](std::size_t port) {
    return rounded_load(ports[port].counters.tx_bytes.real(), ports[port].rate.real(),
                        port_series.end);
  };
  const auto paused_of = [&](std::size_t port) { return ports[port].counters.paused; };
  const std::size_t busiest = std::ranges::max(members, {}, load_of);
  const std::size_t most_paused = std::ranges::max(members, {}, paused_of);
  View view{{"cables", members.size()}};
  if (load_of(busiest) > 0) {
    view["load"] = {{"port", port_series.name_of(busiest)}, {"value", load_of(busiest)}};
    const std::size_t top =
        std::ranges::max(members, {}, [&](std::size_t port) { return peaks[port]; });
    view["peak"] = {{"port", port_series.name_of(top)}, {"value", peaks[top]}};
  }
  if (paused_of(most_paused) > Time{}) {
    view["paused"] = {{"port", port_series.name_of(most_paused)},
                      {"value", paused_of(most_paused).count()}};
  }
  return view;
}

View network_view(const PortSeries& port_series, std::size_t network,
                  const std::vector<double>& peaks) {
  const StoredPorts& stored = port_series.stored;
  std::vector<std::size_t> nodes;
  for (std::size_t node = 0; node < stored.nodes.size(); ++node) {
    if (port_series.network_of[node] == network) nodes.push_back(node);
  }
  const std::string& a_name = stored.nodes[nodes.front()].name;
  View view{{"name", network == 0 ? "" : a_name.substr(0, a_name.find('/'))},
            {"tier_names", View::array({"server"})},
            {"groups", View::array()},
            {"bundles", View::array()}};
  std::vector<std::size_t> group_of(stored.nodes.size());
  for (const NodeGroup& group : group_nodes(stored, nodes)) {
    for (const std::size_t node : group) group_of[node] = view["groups"].size();
    view["groups"].push_back(group_view(stored, group));
    for (View& names = view["tier_names"]; std::ssize(names) <= stored.nodes[group.front()].tier;) {
      names.push_back(scenarios::tier_name(static_cast<int>(names.size())));
    }
  }
  std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> bundles;
  for (std::size_t port = 0; port < stored.ports.size(); ++port) {
    const sim::PortRecord& record = stored.ports[port];
    if (port_series.network_of[record.node] != network) continue;
    bundles[{group_of[record.node], group_of[record.peer]}].push_back(port);
  }
  for (const auto& [ends, members] : bundles) {
    View bundle = bundle_view(port_series, members, peaks);
    bundle["from"] = ends.first;
    bundle["to"] = ends.second;
    view["bundles"].push_back(std::move(bundle));
  }
  return view;
}

}  // namespace

View wiring_view(const PortSeries& port_series) {
  const std::vector<double> peaks = peak_loads(port_series);
  const std::size_t count = port_series.network_of.empty() ? 0 : port_series.network_of.back() + 1;
  View networks = View::array();
  for (std::size_t network = 0; network < count; ++network) {
    networks.push_back(network_view(port_series, network, peaks));
  }
  return networks;
}

}  // namespace fabricsim::tools
