#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>

#include "scenarios/run/utilisation.h"
#include "sim/base/format.h"
#include "tools/report/node_groups.h"
#include "tools/report/views.h"

namespace fabricsim::tools {
namespace {

// What the wiring shows of each port.
struct PortFacts {
  double load = 0;
  double peak = 0;      // Its load in its busiest bin.
  std::string fault{};  // Its first, such as "down from 2 ms".
  bool is_dead = false;
  bool is_in_deadlock = false;
};

std::vector<PortFacts> facts_of_ports(const PortSeries& port_series) {
  const StoredPorts& stored = port_series.stored;
  const scenarios::PortRates rates{stored.ports, stored.changes};
  std::vector<PortFacts> facts(stored.ports.size());
  for (std::size_t port = 0; port < facts.size(); ++port) {
    facts[port].load = rounded_load(stored.ports[port].counters.tx_bytes.real(),
                                    rates.of(port, {}, port_series.end), port_series.end);
    for (std::size_t bin = 0; bin < port_series.series.bins; ++bin) {
      const auto [from, to] = std::pair{port_series.start_of(bin), port_series.start_of(bin + 1)};
      const auto bytes =
          static_cast<double>(port_series.series.tx_bytes[port_series.cell(bin, port)]);
      facts[port].peak =
          std::max(facts[port].peak, rounded_load(bytes, rates.of(port, from, to), to - from));
    }
  }
  for (const scenarios::LinkChange& change : stored.changes) {
    PortFacts& own = facts[change.port];
    own.is_dead = own.is_dead || change.down;
    if (const std::string fault = fault_of(stored, change); own.fault.empty() && !fault.empty()) {
      own.fault = fmt::format("{} from {}", fault, readable(change.at));
    }
  }
  for (const std::size_t port : stored.deadlock) facts[port].is_in_deadlock = true;
  return facts;
}

// Returns the part of a network that a node belongs to, such as "plane 1", or an empty text.
std::string part_of(const StoredPorts& stored, std::size_t node) {
  const auto first_port = std::ranges::lower_bound(stored.ports, node, {}, &sim::PortRecord::node);
  const std::string& kind = stored.link_kinds[first_port - stored.ports.begin()];
  const std::string role = kind.substr(kind.rfind('/') + 1);
  if (role.starts_with("storage to") || role.ends_with("to storage")) return "storage";
  if (role.starts_with("SHARP to")) return "SHARP";
  static const std::regex kPlane{"(^|/)plane([0-9]+)-"};
  std::smatch plane;
  return std::regex_search(stored.nodes[node].name, plane, kPlane) ? "plane " + plane.str(2) : "";
}

View group_view(const StoredPorts& stored, const NodeGroup& group) {
  const StoredNode& first = stored.nodes[group.front()];
  const std::string& last = stored.nodes[group.back()].name;
  const bool is_range = group.back() - group.front() + 1 == group.size();
  std::string name = first.name;
  if (group.size() > 1) {
    name += is_range ? " to " + last : fmt::format(" and {} more", group.size() - 1);
  }
  const std::string part = part_of(stored, group.front());
  return {{"name", name},
          {"tier", first.tier},
          {"nodes", group.size()},
          {"part", part == part_of(stored, group.back()) ? part : ""}};
}

// Describes one direction of the cables between two groups, by the worst of their ports.
View bundle_view(const PortSeries& port_series, const std::vector<std::size_t>& members,
                 const std::vector<PortFacts>& facts) {
  const std::vector<sim::PortRecord>& ports = port_series.stored.ports;
  const auto load_of = [&](std::size_t port) { return facts[port].load; };
  const auto paused_of = [&](std::size_t port) { return ports[port].counters.paused; };
  const std::size_t busiest = std::ranges::max(members, {}, load_of);
  const std::size_t most_paused = std::ranges::max(members, {}, paused_of);
  View view{{"cables", members.size()}};
  if (load_of(busiest) > 0) {
    view["load"] = {{"port", port_series.name_of(busiest)}, {"value", load_of(busiest)}};
    const std::size_t top =
        std::ranges::max(members, {}, [&](std::size_t port) { return facts[port].peak; });
    view["peak"] = {{"port", port_series.name_of(top)}, {"value", facts[top].peak}};
  }
  if (paused_of(most_paused) > Time{}) {
    view["paused"] = {{"port", port_series.name_of(most_paused)},
                      {"value", paused_of(most_paused).count()}};
  }
  for (const std::size_t port : members) {
    if (facts[port].is_in_deadlock) view["is_in_deadlock"] = true;
    if (facts[port].is_dead) view["is_dead"] = true;
    if (!facts[port].fault.empty() && !view.contains("fault")) {
      view["fault"] = port_series.name_of(port) + ": " + facts[port].fault;
    }
  }
  return view;
}

View network_view(const PortSeries& port_series, std::size_t network,
                  const std::vector<PortFacts>& facts) {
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
    View bundle = bundle_view(port_series, members, facts);
    bundle["from"] = ends.first;
    bundle["to"] = ends.second;
    view["bundles"].push_back(std::move(bundle));
  }
  return view;
}

}  // namespace

View wiring_view(const PortSeries& port_series) {
  const std::vector<PortFacts> facts = facts_of_ports(port_series);
  const std::size_t count = port_series.network_of.empty() ? 0 : port_series.network_of.back() + 1;
  View networks = View::array();
  for (std::size_t network = 0; network < count; ++network) {
    networks.push_back(network_view(port_series, network, facts));
  }
  return networks;
}

}  // namespace fabricsim::tools
