// Reads a run's ports and their time series for reports and traces.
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
  std::vector<std::size_t> network_of;  // Gives each node's network. The main one is 0.

  // Returns the time at which a bin begins. The bin after the last begins at the run's end.
  [[nodiscard]] Time start_of(std::size_t bin) const;
  // Returns the index of a port's bin in each array of `series`.
  [[nodiscard]] std::size_t cell(std::size_t bin, std::size_t port) const {
    return (bin * stored.ports.size()) + port;
  }
  [[nodiscard]] std::string name_of(std::size_t port) const { return stored.name_of(port); }
};

// Throws InputError.
PortSeries read_port_series(const std::filesystem::path& path);

// Returns what is wrong with a port after a change, such as "down", or an empty text if nothing is.
std::string fault_of(const StoredPorts& stored, const scenarios::LinkChange& change);

// Returns share_of_rate() rounded to five significant digits, or 0 for an empty span.
double rounded_load(double bytes, double rate_bps, Time span);

}  // namespace fabricsim::tools
