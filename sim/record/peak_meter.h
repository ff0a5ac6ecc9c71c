// The most that each kind of port, taken together, sent in one short interval. The series cannot
// tell that, as their bins widen with the length of the run.
#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "sim/api/results.h"
#include "sim/engine/range_work.h"

namespace fabricsim::sim {

class PeakMeter {
 public:
  // `kinds` is by port, and must outlive it. If it is empty, no interval ever ends, as in a
  // warm-up.
  PeakMeter(std::span<const std::uint16_t> kinds, Time engine_window) : kinds_{kinds} {
    if (kinds.empty()) return;
    // Long enough that single packets do not show, and that reading all ports costs little.
    const Time least = std::max(10_us, 2_ns * std::ssize(kinds));
    peaks_.interval = end_ = engine_window * divide_up(least.count(), engine_window.count());
    peaks_.bytes.resize(std::ranges::max(kinds) + 1);
    sent_ = peaks_.bytes;
  }

  [[nodiscard]] Time interval_end() const { return end_; }
  [[nodiscard]] const Peaks& peaks() const { return peaks_; }

  // The next interval is the one that holds `next_event`.
  void close_interval(std::span<const PortCounters> readings, Time next_event,
                      const ShareOut& share_out) {
    if (kinds_.empty()) return;
    std::vector<Bytes> sent(sent_.size());
    std::mutex adding;
    share_out(kinds_.size(), [&](std::size_t first, std::size_t end) {
      std::vector<Bytes> own(sent_.size());
      for (std::size_t port = first; port < end; ++port) {
        own[kinds_[port]] += readings[port].tx_bytes;
      }
      const std::scoped_lock lock{adding};
      std::ranges::transform(sent, own, sent.begin(), std::plus{});
    });
    for (std::size_t kind = 0; kind < sent.size(); ++kind) {
      peaks_.bytes[kind] = std::max(peaks_.bytes[kind], sent[kind] - sent_[kind]);
    }
    sent_ = std::move(sent);
    end_ = peaks_.interval * ((next_event.count() / peaks_.interval.count()) + 1);
  }

 private:
  std::span<const std::uint16_t> kinds_;
  Time end_ = kEndOfTime;
  std::vector<Bytes> sent_;  // By kind, until the last interval's end.
  Peaks peaks_;
};

}  // namespace fabricsim::sim
