#include "scenarios/sampling/fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace fabricsim::scenarios::sampling {
namespace {

constexpr int kIterations = 8;
// Each iteration makes this share of the change that one transfer alone would need. Its rivals'
// changes do some of the rest.
constexpr double kDamping = 0.7;
constexpr double kLeastFactor = 0.2;
constexpr double kLeastReach = 0.2;
// An observation stands for at least this share of its transfer, even if that hardly moved.
constexpr double kLeastWork = 0.1;
// A whole transfer that took longer than this factor explains has waited for something, such as a
// timeout, and has not held its links meanwhile. A shortened one must pass all on to its rate.
constexpr double kMostFactorIfWhole = 3;
constexpr double kMostFactorIfShortened = 50;
constexpr double kMostExtrapolation = 0.25;
// A transfer that keeps no link busy for this share of its time is slowed by latency, not by rate.
constexpr double kLeastBusyShare = 0.25;
// One that is shorter than this is slowed mostly by the queues of other traffic.
constexpr Time kShortTransfer = 50_us;

// Runs a scene by fair sharing, with each transfer starting when it did in the sample.
class SceneFit {
 public:
  // `earlier` gives the factors for the time in which a transfer meets no full link.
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
      for (const sim::Crowding crowding : {sim::Crowding::none, sim::Crowding::light}) {
        entry.stream.factors[static_cast<std::size_t>(crowding)] =
            mean_factor(earlier, item, crowding);
      }
      if (!operation.is_write()) continue;
      // A write's stream ends when its receiver has it. The ACK may then wait in a queue of its
      // own.
      entry.finish = times.finishes[1] - model.timing_of(item.operation).stage_of(1).delay;
      entry.ack_delay = times.finish - model.timing_of(item.operation).tail() - entry.finish;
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
      Entry& entry = entries_[index];
      entry.governed_ps = std::max(1.0, entry.history.in_main_crowding(entry.history.picoseconds));
      const double reach =
          1 + kLeastReach +
          (2 * std::abs((entry.finish - entry.shared_finish).real()) / entry.governed_ps);
      entry.least_factor = std::max(kLeastFactor, observations.back().factor / reach);
      entry.most_factor = observations.back().factor * reach;
    }
    const std::span fitted = std::span{observations}.subspan(first);
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      for (Observation& seen : fitted) adjust(seen);
      share_links();
    }
    for (Observation& seen : fitted) {
      const Entry& entry = entries_[seen.item];
      if (seen.factor < most_factor(seen) || scene_.items[seen.item].work < 1) continue;
      seen.delay = std::max(Time{}, entry.finish - entry.shared_finish);
    }
  }

 private:
  struct Entry {
    sim::Stream stream;
    Time start;
    Time finish;  // Of its stream, in the sample.
    Time ack_delay{};
    Time shared_finish{};
    sim::StreamHistory history{};
    // For how long its factor applied at first. The fit may change that, even to nothing, and so
    // the factor is kept near what that time calls for.
    double governed_ps = 1;
    double least_factor = 1;
    double most_factor = 1;
  };

  [[nodiscard]] double mean_factor(const Corrections& earlier, const Item& item,
                                   sim::Crowding crowding) const {
    const Situation situation{static_cast<std::uint8_t>(scene_.phase), crowding, item.is_skewed};
    const std::span seen = earlier.find(item.operation, situation).observations;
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

  // A scene that was made for a crowd is no fair sample of quiet times.
  [[nodiscard]] bool is_typical(const Item& item, sim::Crowding crowding) const {
    if (!item.is_to_scale) return false;
    return crowding != sim::Crowding::none ||
           (item.crowding == crowding &&
            (scene_.is_at_full_scale || scene_.situation.crowding == crowding));
  }

  [[nodiscard]] Observation describe(std::uint32_t sample, std::uint32_t index) const {
    const Item& item = scene_.items[index];
    const Entry& entry = entries_[index];
    const sim::Crowding crowding = entry.history.main_crowding();
    const Time tail = model_.timing_of(item.operation).tail();
    return {.operation = item.operation,
            .situation = {static_cast<std::uint8_t>(scene_.phase), crowding, item.is_skewed},
            .sample = sample,
            .item = index,
            .point_in_step = item.occurrence % model_.operations[item.operation].per_step,
            .work = std::max(entry.history.in_main_crowding(entry.history.work),
                             kLeastWork * item.work),
            .factor = entry.stream.factors[static_cast<std::size_t>(crowding)],
            .ack_delay = std::max(Time{}, entry.ack_delay),
            .ratio = std::max(1.0, (entry.finish + tail - entry.start).real()) /
                     std::max(1.0, (entry.shared_finish + tail - entry.start).real()),
            .is_typical = is_typical(item, crowding),
            .is_of_whole_step = scene_.is_whole_step && item.work == 1,
            .worth = scene_.worth};
  }

  [[nodiscard]] double most_factor(const Observation& seen) const {
    if (scene_.items[seen.item].work < 1) return kMostFactorIfShortened;
    const double alone = entries_[seen.item].stream.alone_ps;
    const double busiest = model_.operations.footprint(seen.operation, scene_.phase).busiest_ps;
    const bool waits_in_queues =
        seen.situation.crowding == sim::Crowding::other_kinds && busiest < kShortTransfer.real();
    return waits_in_queues || busiest < kLeastBusyShare * alone ? 1 : kMostFactorIfWhole;
  }

  void adjust(Observation& seen) {
    Entry& entry = entries_[seen.item];
    const auto crowding = static_cast<std::size_t>(seen.situation.crowding);
    const bool meets_full_link = is_full(seen.situation.crowding);
    const std::array<double, sim::kCrowdings>& times = entry.history.picoseconds;
    const double governed =
        std::max(entry.governed_ps, meets_full_link ? times[2] + times[3] : times[crowding]);
    const double change = kDamping * (entry.finish - entry.shared_finish).real() / governed;
    seen.factor = std::clamp(seen.factor * std::clamp(1 + change, 0.5, 3.0),
                             std::min(entry.least_factor, 1.0),
                             std::max(1.0, std::min(entry.most_factor, most_factor(seen))));
    entry.stream.factors[crowding] = seen.factor;
    if (meets_full_link) entry.stream.factors[2] = entry.stream.factors[3] = seen.factor;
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

// A shortened transfer pays in full what a whole one loses only once, such as the wait for the last
// slices to drain from a queue. Its factor is therefore f + c / work. The halves give c for each
// family, and each factor is then set to what it would be for a whole transfer.
void scale_to_whole(const TransferModel& model, std::span<const SceneRun> runs,
                    std::span<const HalfRun> halves, const Corrections& earlier,
                    std::vector<Observation>& observations) {
  struct Slope {
    double rise = 0;
    double run = 0;
  };
  const auto key_of = [&](const Observation& seen) {
    return std::pair{model.operations[seen.operation].family, is_full(seen.situation.crowding)};
  };
  std::map<std::pair<std::uint32_t, bool>, Slope> slopes;
  for (const auto& [whole, half] : halves) {
    std::map<std::uint32_t, const Observation*> by_transfer;
    for (const Observation& seen :
         std::ranges::equal_range(observations, whole, {}, &Observation::sample)) {
      by_transfer[runs[whole].scene->items[seen.item].transfer] = &seen;
    }
    for (const Observation& shorter : observe(model, {&half, 1}, earlier)) {
      const Item& item = half.scene->items[shorter.item];
      const Observation* const longer = by_transfer[item.transfer];
      if (longer == nullptr || key_of(*longer) != key_of(shorter)) continue;
      const double work = runs[whole].scene->items[longer->item].work;
      if (item.work >= work) continue;
      slopes[key_of(shorter)].rise += shorter.factor - longer->factor;
      slopes[key_of(shorter)].run += (1 / item.work) - (1 / work);
    }
  }
  for (Observation& seen : observations) {
    const auto slope = slopes.find(key_of(seen));
    if (slope == slopes.end()) continue;
    const double work = runs[seen.sample].scene->items[seen.item].work;
    const double once = slope->second.rise / slope->second.run * ((1 / work) - 1);
    seen.extrapolation = std::clamp(once / seen.factor, -kMostExtrapolation, kMostExtrapolation);
    // A longer transfer sheds a loss, and gains nothing beyond that.
    seen.extrapolation = std::min(seen.extrapolation, std::max(0.0, 1 - (1 / seen.factor)));
    seen.factor *= 1 - seen.extrapolation;
  }
}

// The shorter a transfer is cut, the more it differs from the whole. So where a family has been
// seen in one situation at very different lengths, only the longest count.
void keep_longest(const TransferModel& model, std::span<const SceneRun> runs,
                  std::span<Observation> observations) {
  constexpr double kLeastShareOfLongest = 0.45;
  // Writes that run side by side get unlike shares done, so their scene's length stands for theirs.
  const auto length_of = [&](const Observation& seen) {
    const Scene& scene = *runs[seen.sample].scene;
    return model.operations[seen.operation].is_write() ? scene.sample_ps
                                                       : scene.items[seen.item].work;
  };
  const auto key_of = [&](const Observation& seen) {
    return std::pair{model.operations[seen.operation].family, seen.situation};
  };
  std::map<std::pair<std::uint32_t, Situation>, double> longest;
  for (const Observation& seen : observations) {
    if (seen.is_typical) longest[key_of(seen)] = std::max(longest[key_of(seen)], length_of(seen));
  }
  for (Observation& seen : observations) {
    const bool is_cut = runs[seen.sample].scene->items[seen.item].work < 1;
    if (is_cut && length_of(seen) < kLeastShareOfLongest * longest[key_of(seen)]) {
      seen.is_typical = false;
    }
  }
}

}  // namespace

// A transfer that met a full link for part of its time has several factors. Those for the rest of
// its time must be known first, from transfers that met none.
Corrections fit_corrections(const TransferModel& model, std::span<const SceneRun> runs,
                            std::span<const HalfRun> halves) {
  const Corrections first{model.operations, observe(model, runs, {model.operations, {}})};
  std::vector<Observation> observations{first.all().begin(), first.all().end()};
  if (!std::ranges::all_of(
          observations, [](const Observation& seen) { return is_full(seen.situation.crowding); })) {
    observations = observe(model, runs, first);
    for (std::size_t index = 0; index < observations.size(); ++index) {
      observations[index].ratio = first.all()[index].ratio;
    }
  }
  scale_to_whole(model, runs, halves, first, observations);
  keep_longest(model, runs, observations);
  return {model.operations, std::move(observations)};
}

}  // namespace fabricsim::scenarios::sampling
