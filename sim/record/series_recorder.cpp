#include "sim/record/series_recorder.h"

#include <algorithm>
#include <functional>

namespace fabricsim::sim {
namespace {

void merge_pairs(std::vector<std::int64_t>& cells, std::size_t ports, const auto& combine) {
  const std::size_t half = cells.size() / 2;
  for (std::size_t row = 0; row < half; row += ports) {
    for (std::size_t port = 0; port < ports; ++port) {
      cells[row + port] = combine(cells[(2 * row) + port], cells[(2 * row) + ports + port]);
    }
  }
  cells.resize(half);
}

}  // namespace

std::size_t most_bins(std::size_t ports, std::int64_t cells) {
  return 2 * std::max<std::size_t>(1, cells / std::max<std::size_t>(1, ports) / 2);
}

SeriesRecorder::SeriesRecorder(std::size_t ports, std::int64_t cells, Time first_bin_width)
    : totals_(ports), most_bins_{most_bins(ports, cells)} {
  series_.bin_width = first_bin_width;
}

Time SeriesRecorder::bin_end() const {
  const auto bins = static_cast<std::int64_t>(series_.bins);
  // A full series is followed by a bin of twice the width.
  return series_.bin_width * (series_.bins == most_bins_ ? bins + 2 : bins + 1);
}

void SeriesRecorder::close_bin(std::span<const PortCounters> readings, const ShareOut& share_out) {
  if (series_.bins == most_bins_) double_bin_width();
  const std::size_t row = series_.bins++ * readings.size();
  for (auto* const cells : {&series_.tx_bytes, &series_.paused_ps, &series_.queue_bytes}) {
    cells->resize(row + readings.size());
  }
  share_out(readings.size(), [&](std::size_t first, std::size_t end) {
    for (std::size_t port = first; port < end; ++port) {
      const PortCounters& reading = readings[port];
      Total& total = totals_[port];
      series_.tx_bytes[row + port] = (reading.tx_bytes - total.tx_bytes).count();
      series_.paused_ps[row + port] = (reading.paused - total.paused).count();
      series_.queue_bytes[row + port] = reading.peak_queue.count();
      total = {reading.tx_bytes, reading.paused, std::max(total.peak_queue, reading.peak_queue)};
    }
  });
}

void SeriesRecorder::double_bin_width() {
  merge_pairs(series_.tx_bytes, totals_.size(), std::plus{});
  merge_pairs(series_.paused_ps, totals_.size(), std::plus{});
  merge_pairs(series_.queue_bytes, totals_.size(), std::ranges::max);
  series_.bins /= 2;
  series_.bin_width = series_.bin_width * 2;
}

}  // namespace fabricsim::sim
