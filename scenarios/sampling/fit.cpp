#include "scenarios/sampling/fit.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace fabricsim::scenarios::sampling {
namespace {

constexpr int kIterations = 8;
// Each iteration makes this share of the change that one transfer alone would need. Its rivals'
// changes do some of the rest.
constexpr double kDamping = 0.7;
constexpr double kLeastFactor = 0.2;
// A whole transfer that took longer than this factor explains has waited for something, such as a
// timeout, and has not held its links meanwhile. A shortened one must pass all on to its rate.
constexpr double kMostFactorIfWhole = 3;
constexpr double kMostFactorIfShortened = 50;
// A transfer that keeps no link busy for this share of its time is slowed by latency, not by rate.
constexpr double kLeastBusyShare = 0.25;

// Runs a scene by fair sharing, with each transfer starting when it did in the sample.
class SceneFit {
 public:
  // `earlier` gives the factors of crowded transfers for the time in which they are not crowded.
  SceneFit(const TransferModel& model, const SceneRun& run, const Corrections& earlier)
      : model_{model}, scene_{*run.scene} {
    std::map<std::pair<std::uint32_t, sim::ConnectionId>, Time> free_at;
    for (std::size_t index = 0; index < scene_.items.size(); ++index) {
      const Item& item = scene_.items[index];
      const Operation& operation = model.operations[item.operation];
      const Sample::Times& times = run.sample.times[index];
      Entry& entry =
          entries_.emplace_back(model.stream_of(item.operation, scene_.phase), times.start,
                                times.finish - model.timing_of(item.operation).tail());
      entry.stream.work = item.work;
      entry.stream.factors[0] = mean_factor(earlier, item);
      if (!operation.is_write()) continue;
      // A write waits for the one before it on its connection.
      Time& turn = free_at[{operation.job, operation.connection}];
      entry.start = std::max(entry.start, std::min(turn, entry.finish));
      turn = entry.finish;
    }
  }

  void fit(std::uint32_t sample, std::vector<Observation>& observations) {
    share_links();
    const std::size_t first = observations.size();
    for (std::uint32_t index = 0; index < entries_.size(); ++index) {
      observations.push_back(describe(sample, index));
    }
    const std::span fitted = std::span{observations}.subspan(first);
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      for (Observation& seen : fitted) adjust(seen);
      share_links();
    }
    for (Observation& seen : fitted) {
      const Entry& entry = entries_[seen.item];
      if (seen.factor < most_factor(seen)) continue;
      seen.delay = std::max(Time{}, entry.finish - entry.shared_finish);
    }
  }

 private:
  struct Entry {
    sim::Stream stream;
    Time start;
    Time finish;  // Of its stream, in the sample.
    Time shared_finish{};
    sim::StreamHistory history{};
  };

  [[nodiscard]] double mean_factor(const Corrections& earlier, const Item& item) const {
    const Situation free{.phase = static_cast<std::uint8_t>(scene_.phase),
                         .is_skewed = item.is_skewed};
    const std::span seen = earlier.find(item.operation, free).observations;
    double sum = 0;
    for (const Observation* each : seen) sum += each->factor;
    return seen.empty() ? 1 : sum / static_cast<double>(seen.size());
  }

  void share_links() {
    std::vector<std::uint32_t> order(entries_.size());
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::stable_sort(order, {}, [&](std::uint32_t index) { return entries_[index].start; });
    sim::LinkSharing sharing{model_.operations.links().link_count(), model_.looks};
    std::map<sim::LinkSharing::Slot, std::uint32_t> running;
    for (auto next = order.begin(); next != order.end() || !running.empty();) {
      const Time now = sharing.next_time();
      if (next != order.end() && entries_[*next].start < now) {
        running[sharing.start(entries_[*next].start, entries_[*next].stream, 0)] = *next;
        ++next;
      } else if (const auto slot = sharing.step()) {
        Entry& entry = entries_[running.extract(*slot).mapped()];
        entry.shared_finish = now;
        entry.history = sharing.stop(now, *slot);
      }
    }
  }

  [[nodiscard]] Observation describe(std::uint32_t sample, std::uint32_t index) const {
    const Item& item = scene_.items[index];
    const Entry& entry = entries_[index];
    const sim::Crowding crowding = crowding_of(entry.history);
    const Time tail = model_.timing_of(item.operation).tail();
    return {.operation = item.operation,
            .situation = {static_cast<std::uint8_t>(scene_.phase), crowding, item.is_skewed},
            .sample = sample,
            .item = index,
            .work = crowding == sim::Crowding::none ? item.work : entry.history.crowded_work(),
            .factor = crowding == sim::Crowding::none ? entry.stream.factors[0] : 1,
            .ratio = std::max(1.0, (entry.finish + tail - entry.start).real()) /
                     std::max(1.0, (entry.shared_finish + tail - entry.start).real()),
            .is_shortened = item.work < 1};
  }

  [[nodiscard]] double most_factor(const Observation& seen) const {
    if (seen.is_shortened) return kMostFactorIfShortened;
    const double alone =
        entries_[seen.item].stream.alone_ps + model_.timing_of(seen.operation).tail().real();
    const double busiest = model_.operations.footprint(seen.operation, scene_.phase).busiest_ps;
    return busiest < kLeastBusyShare * alone ? 1 : kMostFactorIfWhole;
  }

  void adjust(Observation& seen) {
    Entry& entry = entries_[seen.item];
    const bool is_crowded = seen.situation.crowding != sim::Crowding::none;
    const auto [free_ps, own_kind_ps, other_kinds_ps] = entry.history.picoseconds;
    const double governed = std::max(1.0, is_crowded ? own_kind_ps + other_kinds_ps : free_ps);
    const double change = kDamping * (entry.finish - entry.shared_finish).real() / governed;
    seen.factor =
        std::clamp(seen.factor * std::clamp(1 + change, 0.5, 3.0), kLeastFactor, most_factor(seen));
    if (is_crowded) {
      entry.stream.factors[1] = entry.stream.factors[2] = seen.factor;
    } else {
      entry.stream.factors[0] = seen.factor;
    }
  }

  const TransferModel& model_;
  const Scene& scene_;
  std::vector<Entry> entries_;  // By item.
};

std::vector<Observation> observe(const TransferModel& model, std::span<const SceneRun> runs,
                                 const Corrections& earlier) {
  std::vector<Observation> observations;
  for (std::uint32_t sample = 0; sample < runs.size(); ++sample) {
    SceneFit{model, runs[sample], earlier}.fit(sample, observations);
  }
  return observations;
}

}  // namespace

// A transfer that was crowded for part of its time has two factors. That for the rest of its time
// must be known first, from transfers that met no crowd.
Corrections fit_corrections(const TransferModel& model, std::span<const SceneRun> runs) {
  std::vector<Observation> first = observe(model, runs, {model.operations, {}});
  const auto is_crowded = [](const Observation& seen) {
    return seen.situation.crowding != sim::Crowding::none;
  };
  if (std::ranges::all_of(first, is_crowded)) return {model.operations, std::move(first)};
  std::vector<Observation> second = observe(model, runs, {model.operations, first});
  for (std::size_t index = 0; index < first.size(); ++index)
    second[index].ratio = first[index].ratio;
  return {model.operations, std::move(second)};
}

}  // namespace fabricsim::scenarios::sampling
