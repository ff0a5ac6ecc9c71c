#include "tools/report/port_series.h"

#include <algorithm>
#include <cmath>

#include "sim/base/format.h"
#include "tools/store/hdf5.h"
#include "tools/store/result_file.h"

namespace fabricsim::tools {

Time PortSeries::start_of(std::size_t bin) const {
  const Time start{series.bin_width.count() * static_cast<std::int64_t>(bin)};
  const bool is_cut_short = bin == series.bins && end > start - series.bin_width;
  return is_cut_short ? std::min(start, end) : start;
}

PortSeries read_port_series(const std::filesystem::path& path) {
  PortSeries port_series;
  read_result_file(path, [&](const hdf5::Handle& file) {
    port_series.stored = read_ports(file);
    port_series.series = read_series(file, port_series.stored);
    port_series.end = Time{static_cast<std::int64_t>(hdf5::read_number_attribute(file, "end_ps"))};
  });
  // A server that follows a switch begins the next network.
  const std::vector<StoredNode>& nodes = port_series.stored.nodes;
  std::size_t network = 0;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (node > 0 && nodes[node].tier == 0 && nodes[node - 1].tier > 0) ++network;
    port_series.network_of.push_back(network);
  }
  return port_series;
}

std::string fault_of(const StoredPorts& stored, const scenarios::LinkChange& change) {
  if (change.down || change.stuck) return change.down ? "down" : "stuck sending PAUSE";
  if (change.rate < stored.ports[change.port].rate) return "slowed to " + readable(change.rate);
  return change.loss > 0 ? "losing packets" : "";
}

double rounded_load(double bytes, double rate_bps, Time span) {
  if (bytes <= 0 || span <= Time{}) return 0;
  const double share = share_of_rate(bytes, rate_bps, span);
  const double scale = std::pow(10, 4 - std::floor(std::log10(share)));
  return std::round(share * scale) / scale;
}

}  // namespace fabricsim::tools
