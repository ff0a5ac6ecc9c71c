#include "sim/api/repetition.h"

#include <algorithm>

#include "sim/base/random.h"
#include "sim/record/series_recorder.h"

namespace fabricsim::sim {
namespace {

// Lays copies of one step's series end to end. Where the edge of a new bin cuts an old one, the old
// one's amounts are split evenly, so sums stay exact.
class SeriesTiler {
 public:
  SeriesTiler(const Series& one, std::size_t ports, const Repetition& repetition)
      : one_{one}, ports_{ports}, repetition_{repetition} {}

  [[nodiscard]] Series tile() const {
    const Time last = repetition_.at_rest + (repetition_.period * (repetition_.steps - 1));
    Series all{.bin_width = one_.bin_width, .tx_bytes = {}, .paused_ps = {}, .queue_bytes = {}};
    const auto bins = [&] {
      return static_cast<std::size_t>(last.count() / all.bin_width.count()) + 1;
    };
    while (bins() > most_bins(ports_, repetition_.series_cells)) all.bin_width = all.bin_width * 2;
    all.bins = bins();
    all.tx_bytes = tile_amounts(one_.tx_bytes, all);
    all.paused_ps = tile_amounts(one_.paused_ps, all);
    all.queue_bytes = tile_peaks(all);
    return all;
  }

 private:
  // A time of the long run: after so many whole steps, and so far into a bin of the one step.
  struct Place {
    std::int64_t steps = 0;
    std::size_t bin = 0;
    double share = 0;
  };

  [[nodiscard]] Place place_of(Time time) const {
    const auto& [steps, period, first, rest, cells, rows] = repetition_;
    if (time <= first) return {};
    const std::int64_t step = std::min((time - first).count() / period.count(), steps - 1);
    time -= period * step;
    if (time > rest) return {.steps = step + 1};
    const std::int64_t bin = time.count() / one_.bin_width.count();
    const Time from = std::max(one_.bin_width * bin, first);
    const Time to = std::min(one_.bin_width * (bin + 1), rest + 1_ps);
    return {step, static_cast<std::size_t>(bin), (time - from).real() / (to - from).real()};
  }
  [[nodiscard]] Place edge_of(const Series& all, std::size_t bin) const {
    return place_of(all.bin_width * static_cast<std::int64_t>(bin));
  }

  [[nodiscard]] std::vector<std::int64_t> tile_amounts(const std::vector<std::int64_t>& amounts,
                                                       const Series& all) const {
    std::vector<std::int64_t> before(amounts.size() + ports_);  // Each bin, and then the total.
    for (std::size_t cell = 0; cell < amounts.size(); ++cell) {
      before[cell + ports_] = before[cell] + amounts[cell];
    }
    const auto until = [&](const Place& place, std::size_t port) {
      const std::size_t cell = (place.bin * ports_) + port;
      return (place.steps * before[amounts.size() + port]) + before[cell] +
             static_cast<std::int64_t>(place.share * static_cast<double>(amounts[cell]));
    };
    std::vector<std::int64_t> cells;
    cells.reserve(all.bins * ports_);
    for (std::size_t bin = 0; bin < all.bins; ++bin) {
      const Place from = edge_of(all, bin);
      const Place to = edge_of(all, bin + 1);
      for (std::size_t port = 0; port < ports_; ++port) {
        cells.push_back(until(to, port) - until(from, port));
      }
    }
    return cells;
  }

  [[nodiscard]] std::vector<std::int64_t> tile_peaks(const Series& all) const {
    std::vector<std::int64_t> whole(ports_);
    const auto raise = [&](std::span<std::int64_t> peaks, std::size_t first_bin,
                           std::size_t end_bin) {
      for (std::size_t cell = first_bin * ports_; cell < end_bin * ports_; cell += ports_) {
        for (std::size_t port = 0; port < ports_; ++port) {
          peaks[port] = std::max(peaks[port], one_.queue_bytes[cell + port]);
        }
      }
    };
    raise(whole, 0, one_.bins);
    std::vector<std::int64_t> cells(all.bins * ports_);
    for (std::size_t bin = 0; bin < all.bins; ++bin) {
      const Place from = edge_of(all, bin);
      const Place to = edge_of(all, bin + 1);
      const std::span peaks = std::span{cells}.subspan(bin * ports_, ports_);
      const std::size_t end_bin = to.bin + (to.share > 0 ? 1 : 0);
      if (to.steps == from.steps) {
        raise(peaks, from.bin, end_bin);
      } else if (to.steps == from.steps + 1) {
        raise(peaks, from.bin, one_.bins);
        raise(peaks, 0, end_bin);
      } else {
        std::ranges::copy(whole, peaks.begin());
      }
    }
    return cells;
  }

  const Series& one_;
  std::size_t ports_;
  const Repetition& repetition_;
};

// Makes an even sample of all steps' rows from a sample of a single step's.
template <class Row>
std::vector<Row> repeat_sample(std::vector<Row> one, const Repetition& repetition) {
  const std::int64_t rows = std::ssize(one);
  const std::int64_t wanted = std::min(repetition.sample_rows, rows * repetition.steps);
  RandomStream random{0, Purpose::sampling, {}};
  random.shuffle(one);
  std::vector<Row> all;
  for (std::int64_t index = 0; index < rows; ++index) {
    // A row's copies lie in steps that are equally far apart, from a drawn first one on.
    const std::int64_t copies = divide_up(wanted - index, rows);
    const auto offset = static_cast<std::int64_t>(random.below(repetition.steps));
    for (std::int64_t copy = 0; copy < copies; ++copy) {
      const Time shift = repetition.period * (((copy * repetition.steps) + offset) / copies);
      Row& row = all.emplace_back(one[index]);
      row.start += shift;
      row.finish += shift;
    }
  }
  std::ranges::stable_sort(all, {}, &Row::start);
  return all;
}

// The first step keeps the path and the pause tree for all.
void repeat_findings(Findings& findings, const Repetition& repetition) {
  const std::int64_t steps = repetition.steps;
  findings.transfers = repeat_sample(std::move(findings.transfers), repetition);
  findings.holds = repeat_sample(std::move(findings.holds), repetition);
  findings.transfers_in_run *= steps;
  findings.holds_in_run *= steps;
  const std::size_t losses = findings.losses.size();
  for (std::uint32_t step = 1; step < steps; ++step) {
    Findings::Step& copy = findings.steps.emplace_back(findings.steps.front());
    copy.step = step;
    copy.detailed = false;
    for (std::size_t loss = 0; loss < losses; ++loss) {
      findings.losses.emplace_back(findings.losses[loss]).step = step;
    }
  }
}

}  // namespace

Results repeat_step(Results one, const Repetition& repetition) {
  const std::int64_t steps = repetition.steps;
  const Time added = repetition.period * (steps - 1);
  one.end += added;
  one.totals.multiply(steps);
  for (FlowRecord& flow : one.flows) {
    flow.bytes = flow.bytes * steps;
    flow.finish += added;
  }
  for (std::uint32_t step = 1; step < steps; ++step) {
    StepRecord& copy = one.steps.emplace_back(one.steps.back());
    copy.step = step;
    for (const auto time : {&StepTimes::start, &StepTimes::collective_start,
                            &StepTimes::collective_finish, &StepTimes::finish}) {
      copy.times.*time += repetition.period;
    }
  }
  for (PortRecord& port : one.ports) {
    port.counters.tx_bytes = port.counters.tx_bytes * steps;
    port.counters.paused = port.counters.paused * steps;
    port.counters.pauses_sent *= steps;
  }
  one.series = SeriesTiler{one.series, one.ports.size(), repetition}.tile();
  if (one.findings) repeat_findings(*one.findings, repetition);
  return one;
}

}  // namespace fabricsim::sim
