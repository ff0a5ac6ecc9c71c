#include "scenarios/sampling/scenes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "scenarios/plan/estimates.h"
#include "sim/base/random.h"

namespace fabricsim::scenarios::sampling {
namespace {

// To leave out less than this of a transfer is not worth the error.
constexpr double kLeastSaving = 0.4;
// No transfer is shortened to less than this share of SceneLimits::sample_ps.
constexpr double kShortest = 0.25;
// In a scene at a smaller scale, a transfer that stays this many times too long is out of scale.
constexpr double kMostOutOfScale = 3;
// A scene at full scale lasts at least this many times SceneLimits::sample_ps.
constexpr double kCompany = 2;
constexpr double kNearlyWhole = 0.95;

Time scaled(Time time, double factor) { return Time{std::llround(time.real() * factor)}; }

// Returns the share of an operation that keeps its NICs busy for `picoseconds`, or the least that
// it can be cut to.
double work_for(const Operation& operation, double picoseconds) {
  const double work = std::max(picoseconds / operation.least_ps, operation.least_work);
  return work > 1 - kLeastSaving ? 1 : work;
}

// A stretch of the run, and the scale at which a scene copies it.
struct Frame {
  Time from;
  Time to;
  double scale = 1;
  double sample_ps = 0;
  // Long transfers of other jobs than this one begin earlier and end later by the margin, so that
  // their queues stand throughout the frame.
  std::optional<std::uint32_t> job{};
  Time margin{};
};

// A transfer of the timeline that a scene may have.
struct Candidate {
  std::uint32_t index = 0;
  Transfer transfer;
  double work = 1;  // To be sent in the scene.
};

// How much of what runs beside the focus a scene has.
enum class Company : std::uint8_t { some, rivals, all };

class SceneBuilder {
 public:
  SceneBuilder(const TransferModel& model, const Timeline& timeline, std::size_t phase,
               const Frame& frame, std::set<std::uint32_t> required)
      : model_{model},
        operations_{model.operations},
        timeline_{timeline},
        phase_{phase},
        frame_{frame},
        required_{std::move(required)} {
    find_candidates();
  }

  // Chooses among the candidates. The rivals are those that share a link with the required ones.
  Company choose(double cpu_seconds) {
    std::map<OperationId, double> left;  // With their costs.
    double all = 0;
    for (const Candidate& each : candidates_) {
      const double cost = operations_[each.transfer.operation].cpu_seconds * each.work;
      left[each.transfer.operation] += cost;
      all += cost;
    }
    if (all <= cpu_seconds) return Company::all;

    std::vector<float> loads(operations_.links().link_count());
    const auto take = [&](OperationId id) {
      const auto entry = left.find(id);
      if (entry == left.end()) return;
      cpu_seconds -= entry->second;
      left.erase(entry);
      for (const sim::Demand& demand : operations_.footprint(id, phase_).demands) {
        loads[demand.link] += static_cast<float>(demand.busy_ps / operations_[id].least_ps);
      }
    };
    for (const std::uint32_t index : required_) take(timeline_.transfers[index].operation);
    // First those that meet the required ones, and then those that meet these.
    const auto take_rivals = [&] {
      bool has_all = true;
      for (const OperationId id : rivals_among(left, loads)) {
        has_all = has_all && left[id] <= cpu_seconds;
        if (left[id] <= cpu_seconds) take(id);
      }
      return has_all;
    };
    const bool has_rivals = take_rivals();
    take_rivals();
    std::erase_if(candidates_,
                  [&](const Candidate& each) { return left.contains(each.transfer.operation); });
    return has_rivals ? Company::rivals : Company::some;
  }

  Scene build(std::uint32_t focus) {
    std::ranges::stable_sort(candidates_, {},
                             [](const Candidate& each) { return each.transfer.start; });
    Scene scene{.items = {},
                .phase = phase_,
                .is_at_full_scale = frame_.scale == 1,
                .sample_ps = frame_.sample_ps,
                .start = kEndOfTime,
                .cpu_seconds = EngineCosts{operations_.subnet()}.of_fabric()};
    for (const Candidate& each : candidates_) {
      if (each.index == focus) {
        scene.focus = scene.items.size();
        scene.situation = each.transfer.situation;
      }
      const Item& item = scene.items.emplace_back(place(each));
      scene.cpu_seconds += operations_[item.operation].cpu_seconds * item.work;
      for (const traffic::ReplayedTransfer::Part& part : item.replayed.parts) {
        if (part.after.empty()) scene.start = std::min(scene.start, part.delay);
      }
    }
    return scene;
  }

  // Nothing begins before this.
  void start_from(Time time) { earliest_ = time; }

 private:
  // A part that has been placed on a GPU.
  struct Placed {
    Time real_finish;
    Time planned_finish;
    std::uint32_t part = 0;
    std::uint32_t transfer = 0;  // In the timeline.
    bool is_receiver = false;
  };

  [[nodiscard]] Time margin_for(const Transfer& transfer) const {
    const Operation& operation = operations_[transfer.operation];
    const bool is_long = work_for(operation, kShortest * frame_.sample_ps) < 1;
    return is_long && operation.job != frame_.job ? frame_.margin : Time{};
  }

  [[nodiscard]] Time from_for(const Transfer& transfer) const {
    if (margin_for(transfer) == Time{}) return frame_.from;
    return std::max(frame_.from - frame_.margin, operations_.links().phases()[phase_].start);
  }

  void find_candidates() {
    std::map<std::pair<OperationId, std::uint32_t>, std::size_t> continued;
    std::vector<Candidate> all;
    for (std::uint32_t index = 0; index < timeline_.transfers.size(); ++index) {
      const Transfer& transfer = timeline_.transfers[index];
      if ((transfer.start >= frame_.to || transfer.finish <= frame_.from) &&
          !required_.contains(index)) {
        continue;
      }
      const Time inside = std::min(transfer.finish, frame_.to + margin_for(transfer)) -
                          std::max(transfer.start, from_for(transfer));
      const double work = transfer.work * std::max(1.0, inside.real()) /
                          std::max(1.0, transfer.length().real()) * frame_.scale;
      // A change of phase splits a transfer in the timeline, but not in a scene.
      const auto first = continued.find({transfer.operation, transfer.occurrence});
      if (first != continued.end()) {
        Candidate& joined = all[first->second];
        joined.work += work;
        joined.transfer.work += transfer.work;
        joined.transfer.finish = transfer.finish;
        continue;
      }
      if (!transfer.ends_transfer) {
        continued[{transfer.operation, transfer.occurrence}] = all.size();
      }
      all.push_back({index, transfer, work});
    }
    thin_out(all);
  }

  // Keeps of each operation as many transfers of the least length as send the work that is wanted.
  void thin_out(std::span<const Candidate> all) {
    std::map<OperationId, double> owed;
    for (Candidate each : all) {
      const OperationId id = each.transfer.operation;
      const Operation& operation = operations_[id];
      const double least = work_for(operation, kShortest * frame_.sample_ps);
      // A flow has only one transfer, so chance decides. Groups that run in step stay in step.
      const double first =
          operation.transfers > 1 ? 0.5 : static_cast<double>(fold(0, id) % 64) / 64;
      double& debt = owed.try_emplace(id, first).first->second;
      const bool is_at_full_scale = frame_.scale == 1 && (least == 1 || each.work > kNearlyWhole);
      if (each.work < least && !is_at_full_scale && !required_.contains(each.index)) {
        debt += each.work / least;
        if (debt < 1) continue;
        --debt;
      }
      each.work = std::max(each.work, least);
      if (each.work > kNearlyWhole) each.work = 1;
      candidates_.push_back(each);
    }
  }

  // Returns those of the operations that use loaded links, the one that uses them most first.
  std::vector<OperationId> rivals_among(const std::map<OperationId, double>& left,
                                        std::span<const float> loads) {
    std::vector<std::pair<double, OperationId>> scores;
    for (const auto& [id, cost] : left) {
      double overlap = 0;
      double busy = 0;
      for (const sim::Demand& demand : operations_.footprint(id, phase_).demands) {
        overlap += demand.busy_ps * loads[demand.link];
        busy += demand.busy_ps;
      }
      if (overlap > 0) scores.emplace_back(-overlap / busy, id);
    }
    std::ranges::sort(scores);
    std::vector<OperationId> rivals;
    rivals.reserve(scores.size());
    for (const auto& [score, id] : scores) rivals.push_back(id);
    return rivals;
  }

  // Each rank begins after whatever it last finished in the real run, so that transfers which
  // follow each other there do not overlap in a scene that runs slower than planned.
  Item place(const Candidate& candidate) {
    const Transfer& transfer = candidate.transfer;
    const Operation& operation = operations_[transfer.operation];
    Item item = item_of(operations_, transfer.operation, candidate.work);
    const double shrink = std::min(1.0, item.work / std::max(1e-9, double{transfer.work}));
    const Timing& timing = model_.timing_of(transfer.operation);
    const Time tail = std::min(timing.tail(), transfer.length());
    const bool is_clipped = transfer.start < from_for(transfer) && item.work < 1;
    // In a ring of only a few rounds, most ranks could finish without the one that comes last.
    const bool keeps_leads = !is_clipped && item.replayed.plan.call.share_of_rounds >= 1;
    item.transfer = candidate.index;
    item.is_to_scale = frame_.scale == 1 || shrink < kMostOutOfScale * frame_.scale;
    item.crowding = transfer.situation.crowding;
    item.occurrence = transfer.occurrence;
    item.is_skewed = transfer.situation.is_skewed && !is_clipped;
    item.planned_start = is_clipped
                             ? from_for(transfer)
                             : frame_.from + scaled(transfer.start - frame_.from, frame_.scale);
    item.planned_length = scaled(transfer.length() - tail, shrink) + tail;

    for (traffic::Rank place = 0; place < operation.ranks; ++place) {
      Time lead;
      if (transfer.first_lead != Transfer::kNoLeads && keeps_leads) {
        lead = std::min(Time{std::llround(timeline_.leads[transfer.first_lead + place])},
                        transfer.length());
      }
      traffic::ReplayedTransfer::Part& part = item.replayed.parts[place];
      const Time planned = item.planned_start - scaled(lead, shrink);
      part.delay = std::max(planned, earliest_);
      std::vector<Placed>& before = placed_[{operation.job, operations_.gpu_of(operation, place)}];
      const bool is_receiver = operation.is_write() && place == 1;
      if (!operation.is_timed && !is_receiver) {
        follow(before, transfer, transfer.start - lead, planned, part);
      }
      const Timing::Stage& stage = timing.stage_of(place);
      const auto finish_in = [&](Time length) {
        return scaled(length - tail, 1 - stage.mark) + std::min(stage.delay, tail);
      };
      before.push_back({transfer.start + finish_in(transfer.length()),
                        item.planned_start + finish_in(item.planned_length),
                        parts_[operation.job]++, candidate.index, is_receiver});
    }
    return item;
  }

  // Lets a part wait for the last thing that its rank had finished by `until`. For a write, the
  // timeline says what that was. If it was a message, the part waits for all others of the same
  // exchange too, because any of them may come last in the scene.
  void follow(std::span<const Placed> placed, const Transfer& transfer, Time until, Time planned,
              traffic::ReplayedTransfer::Part& part) const {
    constexpr std::size_t kMostOverlapping = 16;
    const std::span recent = placed.last(std::min(placed.size(), kMostOverlapping));
    const bool is_write = operations_[transfer.operation].is_write();
    const auto order = [&](const Placed& each) {
      const Release& release = transfer.released_by;
      return std::pair{
          is_write && release.kind == Release::Kind::transfer && release.index == each.transfer,
          each.real_finish};
    };
    const Placed* last = nullptr;
    for (const Placed& each : recent) {
      if (each.real_finish <= until && (last == nullptr || order(each) > order(*last))) {
        last = &each;
      }
    }
    if (last == nullptr) return;
    part.delay = std::max(Time{}, planned - last->planned_finish);
    const Time exchange_start = timeline_.transfers[last->transfer].start;
    for (const Placed& each : recent) {
      const bool is_beside = last->is_receiver && each.is_receiver &&
                             each.real_finish > exchange_start &&
                             each.real_finish <= last->real_finish;
      if (&each == last || is_beside) part.after.push_back(each.part);
    }
  }

  const TransferModel& model_;
  Operations& operations_;
  const Timeline& timeline_;
  std::size_t phase_;
  Frame frame_;
  std::set<std::uint32_t> required_;
  Time earliest_;
  std::vector<Candidate> candidates_;
  std::map<std::pair<std::uint32_t, sim::GpuId>, std::vector<Placed>> placed_;  // By job and GPU.
  std::map<std::uint32_t, std::uint32_t> parts_;  // By job, how many have been placed.
};

// Returns when the first of a transfer's ranks called it, or as early as can matter.
Time first_call(const TransferModel& model, const Timeline& timeline, const Transfer& transfer) {
  if (transfer.first_lead == Transfer::kNoLeads) return transfer.start;
  const float lead = std::ranges::max(std::span{timeline.leads}.subspan(
      transfer.first_lead, model.operations[transfer.operation].ranks));
  return transfer.start - std::min(Time{std::llround(lead)}, transfer.length());
}

// Returns whether most of what runs beside a transfer can be shortened to a scale.
bool company_shrinks(const TransferModel& model, const Timeline& timeline, const Transfer& focus,
                     double scale, double sample_ps) {
  double all = 0;
  double rigid = 0;
  for (const Transfer& other : timeline.transfers) {
    const Operation& operation = model.operations[other.operation];
    const Time together = std::min(other.finish, focus.finish) - std::max(other.start, focus.start);
    if (together <= Time{} || !operation.uses_network) continue;
    const double cost =
        operation.cpu_seconds * other.work * together.real() / other.length().real();
    all += cost;
    if (work_for(operation, kShortest * sample_ps) >= kMostOutOfScale * scale * other.work) {
      rigid += cost;
    }
  }
  return rigid < all / 2;
}

// Widens a frame, so that the transfers which run at about the same time as the focus are in it
// from end to end.
void take_in_company(const TransferModel& model, const Timeline& timeline, const Transfer& focus,
                     Frame& frame) {
  const Time reach = focus.length() / 2;
  for (const Transfer& other : timeline.transfers) {
    if (other.start >= focus.finish || other.finish <= focus.start) continue;
    if (other.finish <= focus.finish + reach) frame.to = std::max(frame.to, other.finish);
    if (other.start >= focus.start - reach) {
      frame.from = std::min(frame.from, first_call(model, timeline, other));
    }
  }
}

// Returns the step in which a transfer began, or null if its job is one of flows.
const sim::StepTimes* step_of(const TransferModel& model, const Timeline& timeline,
                              const Transfer& transfer) {
  const std::uint32_t job = model.operations[transfer.operation].job;
  if (model.operations.jobs()[job].program == nullptr) return nullptr;
  return &std::prev(std::ranges::upper_bound(
                        timeline.jobs[job].steps, transfer.start, {},
                        [](const sim::StepRecord& each) { return each.times.start; }))
              ->times;
}

// A scene has no barrier and no change of phase, so it stays within the focus's step and phase.
void keep_within_step_and_phase(const TransferModel& model, const Timeline& timeline,
                                const Transfer& focus, Frame& frame) {
  const std::span phases = model.operations.links().phases().subspan(focus.situation.phase);
  frame.from = std::max(frame.from, phases.front().start);
  if (phases.size() > 1) frame.to = std::min(frame.to, phases[1].start);
  const sim::StepTimes* const step = step_of(model, timeline, focus);
  if (step == nullptr) return;
  frame.from = std::max(frame.from, step->start);
  if (step->finish != kNotReached) {
    frame.to = std::min(frame.to, std::max(step->finish, focus.finish));
  }
}

// A whole step at full scale is the best of scenes, if it can be afforded.
std::optional<Scene> scene_of_step(const TransferModel& model, const Timeline& timeline,
                                   std::uint32_t focus, const SceneLimits& limits) {
  const Transfer& transfer = timeline.transfers[focus];
  const sim::StepTimes* const step = step_of(model, timeline, transfer);
  if (step == nullptr || step->finish == kNotReached) return std::nullopt;
  const std::uint32_t job = model.operations[transfer.operation].job;
  double seconds = 0;
  for (const Operation& operation : model.operations.all()) {
    if (operation.job == job && operation.uses_network) {
      seconds += operation.cpu_seconds * operation.per_step;
    }
  }
  const std::size_t phase = transfer.situation.phase;
  const std::span phases = model.operations.links().phases().subspan(phase);
  if (seconds > limits.step_seconds || step->start < phases.front().start ||
      (phases.size() > 1 && step->finish > phases[1].changed_at)) {
    return std::nullopt;
  }
  const Frame frame{.from = step->start,
                    .to = step->finish,
                    .sample_ps = limits.sample_ps,
                    .job = job,
                    .margin = Time{std::llround(limits.margin_ps)}};
  SceneBuilder builder{model, timeline, phase, frame, {focus}};
  if (builder.choose(limits.step_seconds) != Company::all) return std::nullopt;
  builder.start_from(phases.front().start);
  Scene scene = builder.build(focus);
  scene.is_whole_step = true;
  scene.step_start = step->start;
  return scene;
}

Frame frame_around(const TransferModel& model, const Timeline& timeline, const Transfer& focus,
                   double sample_ps, const SceneLimits& limits) {
  const double scale = std::min(1.0, work_for(model.operations[focus.operation], sample_ps) /
                                         std::max(1e-9, double{focus.work}));
  Frame frame{.from = focus.start, .to = focus.finish, .scale = scale, .sample_ps = sample_ps};
  if (scale < 1 && !company_shrinks(model, timeline, focus, scale, sample_ps)) {
    // A long transfer among short ones is sampled by a stretch of it, at full scale.
    frame.from += scaled(focus.length(), limits.place * (1 - scale));
    frame.to = frame.from + scaled(focus.length(), scale);
    frame.scale = 1;
    return frame;
  }
  if (scale == 1) {
    // A short transfer gets company before and after it.
    const Time margin{
        std::llround(std::max(0.0, (kCompany * sample_ps) - focus.length().real()) / 2)};
    frame.from -= margin;
    frame.to += margin;
  }
  take_in_company(model, timeline, focus, frame);
  keep_within_step_and_phase(model, timeline, focus, frame);
  if (scale == 1) {
    frame.job = model.operations[focus.operation].job;
    frame.margin = Time{std::llround(std::max(sample_ps, limits.margin_ps))};
  }
  return frame;
}

}  // namespace

Scene scene_around(const TransferModel& model, const Timeline& timeline, std::uint32_t focus,
                   const SceneLimits& limits) {
  const Transfer& transfer = timeline.transfers[focus];
  const std::size_t phase = transfer.situation.phase;
  if (std::optional<Scene> step = scene_of_step(model, timeline, focus, limits)) {
    return std::move(*step);
  }
  const auto builder_for = [&](double share) {
    return SceneBuilder{model,
                        timeline,
                        phase,
                        frame_around(model, timeline, transfer, share * limits.sample_ps, limits),
                        {focus}};
  };
  // A shorter scene with all that runs beside the focus is better than a long one with a part of
  // that.
  double share = 1;
  std::optional<double> with_rivals;  // The longest that has all which share a link with the focus.
  for (;; share /= 2) {
    const Company company = builder_for(share).choose(limits.cpu_seconds);
    if (company == Company::all) break;
    if (company == Company::rivals && !with_rivals) with_rivals = share;
    if (share * limits.sample_ps > limits.least_sample_ps) continue;
    share = with_rivals.value_or(share);
    break;
  }
  SceneBuilder builder = builder_for(share);
  builder.choose(limits.cpu_seconds);
  builder.start_from(model.operations.links().phases()[phase].start);
  return builder.build(focus);
}

std::optional<Scene> longer_scene(const TransferModel& model, const Timeline& timeline,
                                  const Scene& shorter, double cpu_seconds) {
  constexpr double kLeastGrowth = 2.5;
  const Item& item = shorter.items[shorter.focus];
  const auto transfer = std::ranges::find_if(timeline.transfers, [&](const Transfer& each) {
    return each.operation == item.operation && each.occurrence == item.occurrence;
  });
  if (transfer == timeline.transfers.end()) return std::nullopt;
  const auto focus = static_cast<std::uint32_t>(transfer - timeline.transfers.begin());
  if (step_of(model, timeline, *transfer) != nullptr) {
    return scene_of_step(model, timeline, focus,
                         {.sample_ps = shorter.sample_ps,
                          .margin_ps = shorter.sample_ps,
                          .step_seconds = cpu_seconds});
  }
  const double growth = kNearlyWhole * cpu_seconds / shorter.cpu_seconds;
  if (growth < kLeastGrowth) return std::nullopt;
  const double sample_ps = growth * shorter.sample_ps;
  Scene scene = scene_around(model, timeline, focus,
                             {.sample_ps = sample_ps,
                              .least_sample_ps = shorter.sample_ps,
                              .cpu_seconds = cpu_seconds,
                              .margin_ps = shorter.sample_ps});
  scene.worth = std::max(1.0, scene.sample_ps / shorter.sample_ps);
  return scene;
}

Scene scene_of_change(const TransferModel& model, const Timeline& timeline, std::size_t phase,
                      std::span<const std::uint32_t> struck, const SceneLimits& limits) {
  const std::span phases = model.operations.links().phases();
  const Time margin{std::llround(limits.sample_ps)};
  const Frame frame{
      .from = std::max(phases[phase].changed_at - (margin / 2), phases[phase - 1].start),
      .to = phases[phase].start + margin,
      .sample_ps = limits.sample_ps};
  SceneBuilder builder{model, timeline, phase, frame, {struck.begin(), struck.end()}};
  builder.choose(limits.cpu_seconds);
  return builder.build(struck.front());
}

void set_recoveries(const TransferModel& model, const Timeline& timeline, Scene& scene) {
  struct History {
    Time start;  // Of the first item on these connections.
    Time last = kNotReached;
    Time last_crowded = kNotReached;
    Time latest_crowded = kNotReached;  // In the whole run.
  };
  const auto connections_of = [&](OperationId id) {
    const Operation& operation = model.operations[id];
    return std::tuple{operation.job, operation.is_write(),
                      operation.first_member + operation.connection};
  };
  std::map<decltype(connections_of(0)), History> histories;
  for (const Item& item : scene.items) {
    histories.try_emplace(connections_of(item.operation), timeline.transfers[item.transfer].start);
  }
  for (const Transfer& transfer : timeline.transfers) {
    const auto found = histories.find(connections_of(transfer.operation));
    if (found == histories.end()) continue;
    History& history = found->second;
    const bool is_crowded = is_full(transfer.situation.crowding);
    if (is_crowded) history.latest_crowded = transfer.finish;
    if (transfer.start >= history.start) continue;
    history.last = transfer.finish;
    if (is_crowded) history.last_crowded = transfer.finish;
  }
  for (Item& item : scene.items) {
    const auto [start, last, last_crowded, latest_crowded] =
        histories.at(connections_of(item.operation));
    // Before the run's first crowd come the warm-up steps, which are like its last.
    Time since = last_crowded != kNotReached ? last_crowded : latest_crowded - timeline.end;
    if (latest_crowded == kNotReached) since = std::max(last, Time{});
    item.recovery = scaled(std::max(Time{}, start - since), item.work);
  }
}

}  // namespace fabricsim::scenarios::sampling
