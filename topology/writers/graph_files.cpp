#include "topology/writers/graph_files.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/graphml.hpp>
#include <boost/graph/graphviz.hpp>
#include <cstdint>
#include <iomanip>
#include <string>

#include "sim/base/format.h"

namespace fabricsim::topology {
namespace {

struct Vertex {
  std::string name;
  int tier = 0;
  int plane = 0;
};

struct Cable {
  std::int64_t rate_bps = 0;
  std::int64_t latency_ps = 0;
};

using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS, Vertex, Cable>;

Graph graph_of(const Fabric& fabric) {
  Graph graph{fabric.node_count()};
  for (NodeId id = 0; id < fabric.node_count(); ++id) {
    graph[id] = {
        .name = fabric.node(id).name, .tier = fabric.tier(id), .plane = fabric.devices[id].plane};
    for (const sim::Link& link : fabric.node(id).ports) {
      // An edge starts at the higher id, so that dot draws the upper tiers on top.
      if (link.peer > id) add_edge(link.peer, id, {link.rate.count(), link.latency.count()}, graph);
    }
  }
  return graph;
}

}  // namespace

void write_dot(const Fabric& fabric, std::ostream& out) {
  const Graph graph = graph_of(fabric);
  // Boost's own label writer leaves backslashes as they are, and one could end a name's quotes.
  const auto write_vertex = [&](std::ostream& text, Graph::vertex_descriptor id) {
    text << "[label=" << std::quoted(graph[id].name)
         << (graph[id].tier == kServerTier ? "]" : ", shape=box]");
  };
  const auto write_cable = [&](std::ostream& text, Graph::edge_descriptor cable) {
    text << "[tooltip=" << std::quoted(readable(Rate{graph[cable].rate_bps})) << "]";
  };
  boost::write_graphviz(out, graph, write_vertex, write_cable);
}

void write_graphml(const Fabric& fabric, std::ostream& out) {
  Graph graph = graph_of(fabric);
  boost::dynamic_properties properties;
  properties.property("name", get(&Vertex::name, graph))
      .property("tier", get(&Vertex::tier, graph))
      .property("plane", get(&Vertex::plane, graph))
      .property("rate_bps", get(&Cable::rate_bps, graph))
      .property("latency_ps", get(&Cable::latency_ps, graph));
  boost::write_graphml(out, graph, properties, true);
}

}  // namespace fabricsim::topology
