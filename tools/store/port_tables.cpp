#include "tools/store/port_tables.h"

#include <unordered_map>

#include "tools/store/table_reader.h"

namespace fabricsim::tools {

namespace {

std::uint32_t checked_port(std::int64_t row, std::size_t ports) {
  if (static_cast<std::size_t>(row) >= ports) throw hdf5::Error{"a port is out of range"};
  return static_cast<std::uint32_t>(row);
}

std::vector<scenarios::LinkChange> read_link_changes(const hdf5::Handle& file, std::size_t ports) {
  if (!hdf5::has_member(file, "link_changes")) return {};
  TableReader table{file, "link_changes"};
  const Numbers times = table.numbers("time_ps");
  const Numbers rows = table.numbers("port");
  const Numbers down = table.numbers("down");
  const Numbers stuck = table.numbers("stuck");
  const Numbers rates = table.numbers("rate_bps");
  const Reals losses = table.reals("loss");
  std::vector<scenarios::LinkChange> changes;
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (rates[row] <= 0) throw hdf5::Error{"a port has no rate"};
    changes.push_back({Time{times[row]}, checked_port(rows[row], ports), down[row] != 0,
                       stuck[row] != 0, Rate{rates[row]}, losses[row]});
  }
  return changes;
}

}  // namespace

StoredPorts read_ports(const hdf5::Handle& file) {
  TableReader table{file, "ports"};
  const Texts nodes = table.texts("node");
  const Texts peers = table.texts("peer");
  const Numbers numbers = table.numbers("port");
  const Numbers tiers = table.numbers("tier");
  const Numbers rates = table.numbers("rate_bps");
  const Numbers sent = table.numbers("tx_bytes");
  const Numbers pauses = table.numbers("pauses_sent");
  const Numbers paused = table.numbers("paused_ps");
  const Numbers peaks = table.numbers("peak_queue_bytes");
  const Numbers drops = table.numbers("drops");
  const Numbers marks = table.numbers("ecn_marks");
  const Numbers headrooms = table.numbers("headroom_bytes");

  const Numbers nics =
      hdf5::has_member(file, "ports/nic") ? table.numbers("nic") : Numbers(nodes.size(), -1);

  StoredPorts stored;
  stored.link_kinds = table.texts("links");
  std::unordered_map<std::string_view, std::uint32_t> ids;
  for (std::size_t row = 0; row < nodes.size(); ++row) {
    if (!ids.try_emplace(nodes[row], stored.nodes.size()).second) continue;
    stored.nodes.push_back({.name = nodes[row], .tier = static_cast<int>(tiers[row])});
  }
  for (std::size_t row = 0; row < nodes.size(); ++row) {
    if (!ids.contains(peers[row]) || rates[row] <= 0 || tiers[row] < 0 || tiers[row] > 255) {
      throw hdf5::Error{"a port has no peer, rate or tier"};
    }
    stored.ports.push_back(
        {.node = ids[nodes[row]],
         .port = static_cast<sim::PortId>(numbers[row]),
         .peer = ids[peers[row]],
         .rate = Rate{rates[row]},
         .headroom = Bytes{headrooms[row]},
         .nic = nics[row] < 0 ? std::nullopt : std::optional{static_cast<sim::NicId>(nics[row])},
         .counters = {.tx_bytes = Bytes{sent[row]},
                      .pauses_sent = pauses[row],
                      .paused = Time{paused[row]},
                      .peak_queue = Bytes{peaks[row]},
                      .drops = drops[row],
                      .ecn_marks = marks[row]}});
  }
  stored.changes = read_link_changes(file, nodes.size());
  if (hdf5::has_member(file, "deadlock")) {
    for (const std::int64_t port : TableReader{file, "deadlock"}.numbers("port")) {
      stored.deadlock.push_back(checked_port(port, nodes.size()));
    }
  }
  return stored;
}

sim::Series read_series(const hdf5::Handle& file, const StoredPorts& ports) {
  TableReader cells{file, "series"};
  sim::Series series{.bin_width = Time{static_cast<std::int64_t>(
                         hdf5::read_number_attribute(hdf5::open_group(file, "series"), "bin_ps"))},
                     .bins = hdf5::read_column(file, "series", "time_ps").size(),
                     .tx_bytes = cells.numbers("tx_bytes"),
                     .paused_ps = cells.numbers("paused_ps"),
                     .queue_bytes = cells.numbers("queue_bytes")};
  if (series.bin_width <= Time{} || series.tx_bytes.size() != series.bins * ports.ports.size()) {
    throw hdf5::Error{"the series do not fit the ports"};
  }
  return series;
}

}  // namespace fabricsim::tools
