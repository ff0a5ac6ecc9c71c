#include "sim/explain/port_history.h"

#include <atomic>
#include <utility>

#include "sim/engine/cache.h"

namespace fabricsim::sim {
namespace {

constexpr std::size_t kFewestCellsToTidy = 4096;
constexpr std::size_t kUsualCellBudget = 1 << 18;
constexpr std::size_t kLeastCellsPerPort = 4;
constexpr std::size_t kPortsAhead = 8;  // Of prefetching.

void merge(Backlog& backlog, const Backlog& later) {
  backlog.note(later.since, later.egress, later.depth);
}

}  // namespace

void PortHistory::Cell::absorb(const Cell& next) {
  to = next.to;
  for (const auto amount :
       {&Cell::bytes, &Cell::held_ps, &Cell::resent, &Cell::discarded, &Cell::drops}) {
    this->*amount += next.*amount;
  }
  peak_queue = std::max(peak_queue, next.peak_queue);
  merge(backlog, next.backlog);
}

std::size_t PortHistory::sum_over_ports(const auto& count_of) {
  std::atomic<std::size_t> total = 0;
  (*share_out_)(ports_.size(), [&](std::size_t first, std::size_t end) {
    std::size_t sum = 0;
    for (std::size_t index = first; index < end; ++index) {
      if (index + kPortsAhead < end) {
        const std::vector<Cell>& soon = ports_[index + kPortsAhead].cells;
        prefetch_bytes(soon.data() + soon.size(), 2 * kCacheLine);
      }
      sum += count_of(index);
    }
    total += sum;
  });
  return total;
}

bool PortHistory::add(Time now, std::span<const PortCounters> readings) {
  const Time from = std::min(known_until_, now - 1_ps);
  std::atomic<bool> any_held = false;
  const std::size_t added = sum_over_ports([&](std::size_t index) {
    const PortCounters& reading = readings[index];
    Port& port = ports_[index];
    if (reading.tx_bytes == port.tx_bytes && reading.paused == port.paused &&
        reading.drops == port.drops && reading.discarded == port.discarded &&
        reading.resent == port.resent && reading.backlog.depth == Bytes{}) {
      return 0;
    }
    if (reading.paused != port.paused && !any_held) any_held = true;
    const auto gain = [](auto& last, auto value) {
      return static_cast<float>((value - std::exchange(last, value)).count());
    };
    port.cells.push_back(
        {.from = from,
         .to = now,
         .bytes = gain(port.tx_bytes, reading.tx_bytes),
         .held_ps = gain(port.paused, reading.paused),
         .resent = gain(port.resent, reading.resent),
         .discarded = gain(port.discarded, reading.discarded),
         .drops = static_cast<float>(reading.drops - std::exchange(port.drops, reading.drops)),
         .peak_queue = static_cast<float>(reading.peak_queue.count()),
         .backlog = reading.backlog});
    port.ecn_marks = reading.ecn_marks;
    port.longest_queue = std::max(port.longest_queue, reading.peak_queue);
    return 1;
  });
  cells_ += added;
  if (any_held) last_held_ = now;
  const bool time_has_passed = now > known_until_;
  skip_to(now);
  return added > 0 || !time_has_passed;
}

void PortHistory::tidy(Time needed_since) {
  if (cells_ < std::max({kFewestCellsToTidy, ports_.size(), 2 * cells_when_tidy_})) return;
  cells_ = 0;
  for (Port& port : ports_) {
    port.cells.erase(port.cells.begin(),
                     std::ranges::upper_bound(port.cells, needed_since, {}, &Cell::to));
    cells_ += port.cells.size();
  }
  while (cells_ > std::max(kUsualCellBudget, kLeastCellsPerPort * ports_.size())) coarsen();
  cells_when_tidy_ = cells_;
}

void PortHistory::coarsen() {
  const std::size_t before = cells_;
  cells_ = sum_over_ports([&](std::size_t index) {
    Port& port = ports_[index];
    std::size_t kept = 0;
    for (const Cell& cell : port.cells) {
      if (kept > 0 && cell.to - port.cells[kept - 1].from <= grain_) {
        port.cells[kept - 1].absorb(cell);
      } else {
        port.cells[kept++] = cell;
      }
    }
    port.cells.resize(kept);
    return kept;
  });
  if (cells_ == before) grain_ = grain_ * 2;
}

PortUse PortHistory::use_of(PortIndex port, Span span) const {
  const std::vector<Cell>& cells = ports_[port].cells;
  PortUse use;
  for (auto cell = std::ranges::upper_bound(cells, span.from, {}, &Cell::to);
       cell != cells.end() && cell->from < span.to; ++cell) {
    const double share = cell->share_in(span);
    use.bytes += share * cell->bytes;
    use.held_ps += share * cell->held_ps;
    use.resent += share * cell->resent;
    use.discarded += share * cell->discarded;
    use.drops += static_cast<std::int64_t>(cell->drops);
    use.peak_queue = std::max(use.peak_queue, Bytes{static_cast<std::int64_t>(cell->peak_queue)});
    merge(use.backlog, cell->backlog);
  }
  use.held_ps = std::min(use.held_ps, std::max(0.0, span.length()));
  return use;
}

bool PortHistory::was_held(PortIndex port, Span span, double picoseconds) const {
  const std::vector<Cell>& cells = ports_[port].cells;
  for (auto cell = std::ranges::upper_bound(cells, span.from, {}, &Cell::to);
       picoseconds > 0 && cell != cells.end() && cell->from < span.to; ++cell) {
    if (cell->held_ps > 0) picoseconds -= cell->share_in(span) * cell->held_ps;
  }
  return picoseconds <= 0;
}

}  // namespace fabricsim::sim
