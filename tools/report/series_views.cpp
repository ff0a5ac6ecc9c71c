// Builds the views of /series: utilisation over time, and the heat map.
#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "tools/report/views.h"

namespace fabricsim::tools {
namespace {

constexpr std::size_t kMaxShownBins = 2048;

struct PortsOfKind {
  std::string name;  // For example "leaf to spine".
  std::vector<std::size_t> ports;
};

// Groups the ports by kind of link, network by network, in the order in which a packet goes up the
// tiers and down again.
std::vector<PortsOfKind> ports_by_kind(const PortSeries& port_series) {
  const StoredPorts& stored = port_series.stored;
  using Order = std::tuple<std::size_t, bool, int, std::string>;
  std::map<Order, std::vector<std::size_t>> sorted;
  for (std::size_t port = 0; port < stored.ports.size(); ++port) {
    const sim::PortRecord& record = stored.ports[port];
    const int tier = stored.nodes[record.node].tier;
    const bool descends = stored.nodes[record.peer].tier <= tier;
    sorted[{port_series.network_of[record.node], descends, descends ? -tier : tier,
            stored.link_kinds[port]}]
        .push_back(port);
  }
  std::vector<PortsOfKind> kinds;
  kinds.reserve(sorted.size());
  for (auto& [order, ports] : sorted) {
    kinds.push_back({.name = std::get<std::string>(order), .ports = std::move(ports)});
  }
  return kinds;
}

std::size_t items_per_part(std::size_t items, std::size_t most_parts) {
  return std::max<std::size_t>(1, (items + most_parts - 1) / most_parts);
}

// Merges the file's consecutive bins, so that at most `most` remain.
class MergedBins {
 public:
  MergedBins(const PortSeries& port_series, std::size_t most)
      : port_series_{port_series},
        bins_merged_{items_per_part(port_series.series.bins,
                                    std::clamp<std::size_t>(most, 1, kMaxShownBins))} {}

  [[nodiscard]] std::size_t count() const {
    return (port_series_.series.bins + bins_merged_ - 1) / bins_merged_;
  }
  [[nodiscard]] Time edge(std::size_t bin) const { return port_series_.start_of(first(bin)); }
  [[nodiscard]] Time length(std::size_t bin) const { return edge(bin + 1) - edge(bin); }
  [[nodiscard]] View edges() const {
    View edges = View::array();
    for (std::size_t bin = 0; bin <= count(); ++bin) edges.push_back(edge(bin).count());
    return edges;
  }

  [[nodiscard]] std::int64_t sum(const std::vector<std::int64_t>& cells, std::size_t bin,
                                 std::size_t port) const {
    std::int64_t total = 0;
    for (std::size_t part = first(bin); part < first(bin + 1); ++part) {
      total += cells[port_series_.cell(part, port)];
    }
    return total;
  }
  [[nodiscard]] std::int64_t peak(const std::vector<std::int64_t>& cells, std::size_t bin,
                                  std::size_t port) const {
    std::int64_t most = 0;
    for (std::size_t part = first(bin); part < first(bin + 1); ++part) {
      most = std::max(most, cells[port_series_.cell(part, port)]);
    }
    return most;
  }

 private:
  [[nodiscard]] std::size_t first(std::size_t bin) const {
    return std::min(bin * bins_merged_, port_series_.series.bins);
  }

  const PortSeries& port_series_;
  std::size_t bins_merged_;
};

View kind_over_time(const PortSeries& port_series, const PortsOfKind& kind,
                    const MergedBins& bins) {
  const std::vector<sim::PortRecord>& ports = port_series.stored.ports;
  const scenarios::PortRates rates{ports, port_series.stored.changes};
  double rate = 0;
  double total = 0;
  for (const std::size_t port : kind.ports) {
    rate += rates.of(port, {}, port_series.end);
    total += ports[port].counters.tx_bytes.real();
  }
  std::vector<double> all(bins.count());
  std::vector<double> busiest(bins.count());
  for (std::size_t bin = 0; bin < bins.count(); ++bin) {
    double sum = 0;
    double present_rate = 0;
    for (const std::size_t port : kind.ports) {
      const auto bytes = static_cast<double>(bins.sum(port_series.series.tx_bytes, bin, port));
      const double own_rate = rates.of(port, bins.edge(bin), bins.edge(bin + 1));
      sum += bytes;
      present_rate += own_rate;
      busiest[bin] = std::max(busiest[bin], rounded_load(bytes, own_rate, bins.length(bin)));
    }
    all[bin] = rounded_load(sum, present_rate, bins.length(bin));
  }
  return {{"name", kind.name},
          {"links", kind.ports.size()},
          {"mean", rounded_load(total, rate, port_series.end)},
          {"all", all},
          {"busiest", busiest}};
}

// Builds one row of the heat map. Each cell has the worst value among the ports in `members`.
View heat_row(const PortSeries& port_series, std::span<const std::size_t> members,
              const MergedBins& bins) {
  std::vector<std::int64_t> queue(bins.count());
  std::vector<std::int64_t> paused(bins.count());
  for (const std::size_t port : members) {
    for (std::size_t bin = 0; bin < bins.count(); ++bin) {
      queue[bin] = std::max(queue[bin], bins.peak(port_series.series.queue_bytes, bin, port));
      paused[bin] = std::max(paused[bin], bins.sum(port_series.series.paused_ps, bin, port));
    }
  }
  // Trailing zeros are dropped, since the page reads a missing cell as zero.
  for (std::vector<std::int64_t>* cells : {&queue, &paused}) {
    while (!cells->empty() && cells->back() == 0) cells->pop_back();
  }
  return {{"name", port_series.name_of(members.front())},
          {"ports", members.size()},
          {"queue_bytes", queue},
          {"paused_ps", paused}};
}

}  // namespace

View utilisation_view(const PortSeries& port_series, std::size_t cells) {
  const std::vector<PortsOfKind> kinds = ports_by_kind(port_series);
  const MergedBins bins{port_series, cells / std::max<std::size_t>(1, 2 * kinds.size())};
  View view{{"edges_ps", bins.edges()}, {"kinds", View::array()}};
  for (const PortsOfKind& kind : kinds) {
    view["kinds"].push_back(kind_over_time(port_series, kind, bins));
  }
  return view;
}

View heat_view(const PortSeries& port_series, std::size_t cells) {
  std::vector<PortsOfKind> kinds = ports_by_kind(port_series);
  std::size_t shown = 0;
  for (PortsOfKind& kind : kinds) {
    std::erase_if(kind.ports, [&](std::size_t port) {
      const sim::PortCounters& counters = port_series.stored.ports[port].counters;
      return counters.peak_queue == Bytes{} && counters.paused == Time{};
    });
    shown += kind.ports.size();
  }
  // Bins are merged first, until the map is square, and then ports. A row's name takes as much
  // space as kCellsPerName cells.
  constexpr std::size_t kCellsPerName = 32;
  const MergedBins bins{port_series, std::max(cells / std::max<std::size_t>(1, shown),
                                              static_cast<std::size_t>(std::sqrt(cells)))};
  const std::size_t ports_per_row =
      items_per_part(shown, cells / std::max(bins.count(), kCellsPerName));
  View view{{"edges_ps", bins.edges()},
            {"ports", shown},
            {"quiet_ports", port_series.stored.ports.size() - shown},
            {"kinds", View::array()}};
  for (const PortsOfKind& kind : kinds) {
    View rows = View::array();
    for (std::size_t first = 0; first < kind.ports.size(); first += ports_per_row) {
      const std::size_t count = std::min(ports_per_row, kind.ports.size() - first);
      rows.push_back(heat_row(port_series, std::span{kind.ports}.subspan(first, count), bins));
    }
    if (!rows.empty()) view["kinds"].push_back({{"name", kind.name}, {"rows", std::move(rows)}});
  }
  return view;
}

}  // namespace fabricsim::tools
