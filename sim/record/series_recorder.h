// Turns readings of the ports' counters into series of bounded size. Ports are read between
// windows, at the end of each bin, so recording costs nothing on the packet path.
#pragma once

#include <span>
#include <vector>

#include "sim/api/results.h"
#include "sim/engine/range_work.h"

namespace fabricsim::sim {

// Returns the largest even number of bins that keeps bins times ports within `cells`, and at
// least 2.
std::size_t most_bins(std::size_t ports, std::int64_t cells);

class SeriesRecorder {
 public:
  SeriesRecorder(std::size_t ports, std::int64_t cells, Time first_bin_width);

  [[nodiscard]] Time bin_end() const;
  // `readings` are running totals, but for the queue's peak, which is that of this bin.
  void close_bin(std::span<const PortCounters> readings,
                 const ShareOut& share_out = on_this_thread);

  // Returns the longest that a port's queue has been in any closed bin.
  [[nodiscard]] Bytes peak_queue(std::size_t port) const { return totals_[port].peak_queue; }
  Series take_series() { return std::move(series_); }

 private:
  struct Total {
    Bytes tx_bytes;
    Time paused;
    Bytes peak_queue;
  };

  void double_bin_width();

  Series series_;
  std::vector<Total> totals_;  // By port, until the end of the last bin.
  std::size_t most_bins_;
};

}  // namespace fabricsim::sim
