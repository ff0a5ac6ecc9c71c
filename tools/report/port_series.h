// A run's ports and their series, as the views of a report need them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "tools/store/port_tables.h"

namespace fabricsim::tools {

struct PortSeries {
  StoredPorts stored;
  sim::Series series;
  Time end;
  std::vector<std::size_t> network_of;  // By node. The main network is 0.

  // When a bin begins. One beyond the last begins at the run's end.
  [[nodiscard]] Time start_of(std::size_t bin) const;
  // Where a port's bin is in each array of `series`.
  [[nodiscard]] std::size_t cell(std::size_t bin, std::size_t port) const {
    return (bin * stored.ports.size()) + port;
  }
  // Such as "leaf1 port 0 (to server16)".
  [[nodiscard]] std::string name_of(std::size_t port) const;
};

// Throws InputError.
PortSeries read_port_series(const std::filesystem::path& path);

// share_of_rate() to five digits, and 0 for an empty span.
double rounded_load(double bytes, double rate_bps, Time span);

}  // namespace fabricsim::tools
