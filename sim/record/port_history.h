// What each port did lately, from the readings that are taken between windows. Only changes are
// kept, and the history is coarsened to stay within a budget.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sim/api/results.h"
#include "sim/engine/range_work.h"
#include "sim/record/layout.h"
#include "sim/record/track.h"

namespace fabricsim::sim {

// In one span. Amounts are taken as spread evenly between two readings.
struct PortUse {
  double bytes = 0;
  double held_ps = 0;
  double resent = 0;
  double discarded = 0;
  // These are of every reading that the span touches.
  std::int64_t drops = 0;
  Bytes peak_queue;
  Backlog backlog;
};

class PortHistory {
 public:
  // `share_out` must outlive it.
  PortHistory(std::size_t ports, const ShareOut& share_out);

  // False if time has passed, and no port has done anything.
  bool add(Time now, std::span<const PortCounters> readings);
  // Nothing has happened since the last reading, until `now`.
  void skip_to(Time now) { known_until_ = std::max(known_until_, now); }
  // Nothing before `needed_since` will be asked for again.
  void tidy(Time needed_since);
  // Once the history has been coarsened, new readings are kept as coarsely, until this is called.
  void keep_finely() { is_coarse_ = false; }

  [[nodiscard]] Time known_until() const { return known_until_; }
  [[nodiscard]] bool held_any_since(Time time) const { return last_held_ > time; }
  [[nodiscard]] PortUse use_of(PortIndex port, Span span) const;
  // Whether use_of() would give it that much held time. It reads only as far as it must.
  [[nodiscard]] bool was_held(PortIndex port, Span span, double picoseconds) const;
  // Over the whole run so far.
  [[nodiscard]] std::int64_t ecn_marks(PortIndex port) const { return ports_[port].ecn_marks; }
  [[nodiscard]] Bytes longest_queue(PortIndex port) const { return ports_[port].longest_queue; }

 private:
  struct Sending {
    float bytes = 0;
    float held_ps = 0;
    float peak_queue = 0;

    void absorb(const Sending& later);
  };
  // It is rare, and kept apart so that the usual cell is small.
  struct Trouble {
    float resent = 0;
    float discarded = 0;
    float drops = 0;
    Backlog backlog;

    void absorb(const Trouble& later);
  };
  struct Port {
    Track<Sending> sending;
    Track<Trouble> trouble;  // Each of its readings is in `sending` too, so it is never longer.
    // As last read.
    Bytes tx_bytes;
    Time paused;
    Bytes resent;
    Bytes discarded;
    std::int64_t drops = 0;
    std::int64_t ecn_marks = 0;
    Bytes longest_queue;
  };

  // The sum of count_of(port's index) over all ports, which it may change.
  std::size_t sum_over_ports(const auto& count_of);
  void coarsen();

  std::vector<Port> ports_;
  const ShareOut* share_out_;
  std::size_t budget_;  // Of cells, as is the next: by how many they may grow before a tidying.
  std::size_t slack_;
  Time known_until_;
  Time last_held_;
  std::size_t cells_ = 0;  // Of sending.
  std::size_t cells_when_tidy_ = 0;
  Time grain_ = 10_us;
  bool is_coarse_ = false;
};

}  // namespace fabricsim::sim
