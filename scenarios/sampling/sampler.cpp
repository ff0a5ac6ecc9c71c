#include "scenarios/sampling/sampler.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "scenarios/plan/estimates.h"
#include "scenarios/sampling/budget.h"
#include "scenarios/sampling/doubt.h"
#include "scenarios/sampling/failures.h"
#include "scenarios/sampling/sample_runner.h"
#include "scenarios/sampling/step_check.h"

namespace fabricsim::scenarios::sampling {
namespace {

// A sample sends about this much through its busiest NIC: many times what a connection can have
// under way. Congestion control acts more slowly than that.
constexpr Bytes kSampleBytes = 32_MiB;
constexpr double kLongerInScenes = 2;
constexpr double kLongerUnderControl = 32;
constexpr double kUsualTurnsUnderControl = 16;

// The first samples and the passes may take this share of the exact run. Else sampling is not worth
// its error.
constexpr double kMostShareOfExact = 0.5;
constexpr double kLeastSavedSeconds = 0.03;
constexpr int kMostRounds = 5;
constexpr std::size_t kMostScenesPerRound = 24;
constexpr double kFewestScenes = 4;
// A scene is a whole step if the budget pays for this many, or for this many turns of one.
constexpr double kFewestSteps = 3;
constexpr double kFewestTurnsOfStep = 12;
constexpr double kShareOfBudgetPerRound = 0.6;
constexpr double kGoodError = 0.01;
constexpr double kFairError = 0.03;
constexpr double kPoorError = 0.04;
constexpr double kHopelessError = 0.2;  // After a round, so that the rest need not be run.
constexpr double kMoreIfUnsettled = 1.5;

// A pass may visit links this many times, over all looks of all streams.
constexpr double kMostLinkVisits = 4e8;
constexpr double kLinkVisitsPerSecond = 1e8;
constexpr double kFewestLooks = 3;
constexpr double kMostLooks = 64;

// Returns what it costs if each transfer looks at its links once, in visits of a link.
double visits_per_look(const Operations& operations) {
  constexpr double kVisitsPerEvent = 24;
  double visits = operations.demands_in_run();
  for (const Operation& operation : operations.all()) {
    if (operation.uses_network) visits += kVisitsPerEvent * operation.transfers;
  }
  return visits;
}

class Sampler {
 public:
  Sampler(const Plan& plan, std::size_t network, const SamplerOptions& options)
      : options_{options},
        owned_{std::make_unique<Operations>(plan, network)},
        operations_{*owned_},
        subnet_{operations_.subnet()},
        runner_{operations_, options.run},
        failures_{operations_},
        budget_{sample_budget(subnet_, options.exact_seconds)},
        pass_seconds_{pass_seconds(plan, network)},
        sample_ps_{picoseconds_for(kSampleBytes.real(),
                                   operations_.links().layout().out_of(0).bits_per_second)},
        model_{.operations = operations_,
               .timings = {},
               .looks = std::clamp(kMostLinkVisits / visits_per_look(operations_), kFewestLooks,
                                   kMostLooks)},
        corrections_{operations_, {}} {
    pass_seconds_ += visits_per_look(operations_) * model_.looks / kLinkVisitsPerSecond;
  }

  SampledNetwork run() && {
    failures_.check({});
    options_.require_memory(timeline_bytes(operations_));

    sample_families();
    pass();
    luck_ = failures_.luck(timeline_, budget_ / options_.exact_seconds);
    require_certainty(luck_, kLargestSamplingError);
    for (int round = 0; round < kMostRounds && sample_round(round); ++round) {
      pass();
      require_certainty(errors_of_jobs(), kHopelessError);
    }
    if (sample_longer_scenes()) pass();
    for (std::size_t phase = 1; phase < operations_.links().phases().size(); ++phase) {
      sample_change(phase);
    }
    std::vector<double> errors = errors_of_jobs();
    require_certainty(errors, kLargestSamplingError);
    return {.operations = std::move(owned_),
            .timings = std::move(timings_),
            .alone = std::move(alone_),
            .runs = std::move(runs_),
            .corrections = std::move(corrections_),
            .changes = std::move(changes_),
            .stalls = std::move(stalls_),
            .timeline = std::move(timeline_),
            .errors = std::move(errors),
            .samples = runner_.samples(),
            .data_packet_hops = runner_.data_packet_hops(),
            .warm_up_turns = runner_.warm_up_turns(),
            .has_settled = runner_.has_settled()};
  }

 private:
  [[nodiscard]] bool has_control() const { return subnet_.config.controls_congestion(); }

  // Measures one operation of each family alone.
  void sample_families() {
    std::vector<Scene> scenes;
    std::vector<std::size_t> ends;  // Of each family's scenes.
    double seconds = 0;
    for (const double share : {1.0, 0.5, 0.25}) {
      scenes.clear();
      ends.clear();
      for (const OperationId id : operations_.examples()) {
        std::ranges::move(scenes_alone(operations_, id, share * sample_ps_),
                          std::back_inserter(scenes));
        ends.push_back(scenes.size());
      }
      seconds = 0;
      for (const Scene& scene : scenes) seconds += scene.cpu_seconds;
      if (seconds <= budget_ / 2) break;
    }
    if (!options_.insists && kLeastSavedSeconds + seconds + (2 * pass_seconds_) >
                                 kMostShareOfExact * options_.exact_seconds) {
      throw CannotSample{"it repeats too little for samples to save time"};
    }
    std::vector<SceneRun> runs = runner_.run_cold(std::move(scenes));
    std::size_t first = 0;
    for (const std::size_t end : ends) {
      timings_.push_back(timing_from(operations_, runs[first], runs[end - 1]));
      alone_.push_back(std::move(runs[end - 1]));
      first = end;
    }
    model_.timings = timings_;
  }

  void pass() {
    const sim::RunOptions& run = options_.run;
    timeline_ = {};
    timeline_ = fast_forward(model_, corrections_, stalls_,
                             {run.time_limit, run.interrupt, run.on_progress});
    if (run.interrupt != nullptr && *run.interrupt) throw Interrupted{};
    ++passes_;
    failures_.check(timeline_.end);
  }

  // Samples the transfers that are most in doubt. Returns false if none is worth that.
  bool sample_round(int round) {
    Doubt doubt{model_, corrections_, timeline_};
    double worst = 0;
    for (std::uint32_t job = 0; job < timeline_.jobs.size(); ++job) {
      worst = std::max(worst, doubt.error_of(job));
    }
    if (round == 0 && worst > kPoorError) budget_ = larger_budget(subnet_, options_.exact_seconds);
    // The first round has its share of the budget whatever the families and the passes cost.
    const double left =
        std::max(budget_ - runner_.seconds_spent() - (pass_seconds_ * (passes_ - 1)),
                 round == 0 ? budget_ / 2 : 0);
    if (round > 0 && (worst < kGoodError || left < pass_seconds_)) return false;

    std::vector<Scene> scenes = choose_scenes(doubt, left, round == 0);
    if (scenes.empty()) return false;
    for (SceneRun& run : has_control() ? run_under_control(std::move(scenes), left)
                                       : runner_.run_cold(std::move(scenes))) {
      if (run.scene->is_half) {
        halves_.push_back({runs_.size() - 1, std::move(run)});
      } else {
        runs_.push_back(std::move(run));
      }
    }
    corrections_ = fit_corrections(model_, runs_, halves_);

    return true;
  }

  // Returns scenes that take a part of the `left` seconds. The first round has one in any case.
  std::vector<Scene> choose_scenes(Doubt& doubt, double left, bool is_first_round) {
    const double seconds = kShareOfBudgetPerRound * left;
    const double turns = has_control() ? kUsualTurnsUnderControl : 1;
    SceneLimits limits{
        .sample_ps = sample_ps_ * (has_control() ? kLongerUnderControl : kLongerInScenes),
        .least_sample_ps = sample_ps_ / 4,
        .cpu_seconds = budget_ / (has_control() ? turns : kFewestScenes),
        .margin_ps = sample_ps_,
        .step_seconds = budget_ / (has_control() ? kFewestTurnsOfStep : kFewestSteps)};
    std::vector<Scene> scenes;
    for (double planned = 0; scenes.size() < kMostScenesPerRound;) {
      const std::optional<std::uint32_t> focus = doubt.most_doubtful(attempts_);
      if (!focus) break;
      limits.place = even_place(scenes_made_++);
      Scene scene = scene_around(model_, timeline_, *focus, limits);
      planned += turns * scene.cpu_seconds;
      if (planned > (scenes.empty() ? left : seconds) && (!is_first_round || !scenes.empty())) {
        break;
      }
      doubt.expect(scene);
      scenes.push_back(std::move(scene));
      if (std::optional<Scene> half = half_of(scenes.back(), *focus, limits.place)) {
        planned += half->cpu_seconds;
        scenes.push_back(std::move(*half));
      }
    }
    return scenes;
  }

  // Whether a scene had much longer queues than its half, or paused far more than twice as often.
  [[nodiscard]] bool is_still_filling(std::size_t run) const {
    const auto half = std::ranges::find(halves_, run, &HalfRun::whole);
    if (half == halves_.end()) return false;
    const auto queued = [](const Sample& sample) {
      double bytes = 0;
      for (const Sample::Port& port : sample.ports) bytes += port.counters.peak_queue.real();
      return bytes;
    };
    const Sample& whole = runs_[run].sample;
    return queued(whole) > 1.5 * queued(half->run.sample) ||
           whole.totals.pfc_pauses > 3 * half->run.sample.totals.pfc_pauses;
  }

  // Shortened transfers differ from whole ones in ways that halves show only roughly, and fill
  // fewer buffers. So some jobs get one longer scene in the end, if most of the exact run is then
  // still skipped. Returns whether any did.
  bool sample_longer_scenes() {
    if (has_control()) return false;
    const std::vector<double> errors = errors_of_jobs();
    double left = std::min(sample_budget(subnet_, HUGE_VAL),
                           (kMostShareOfExact * options_.exact_seconds) - runner_.seconds_spent());
    std::set<std::pair<std::uint32_t, std::size_t>> tried;  // By job and phase.
    std::vector<Scene> scenes;
    for (std::size_t run = 0; run < runs_.size(); ++run) {
      const Scene& shorter = *runs_[run].scene;
      const Item& focus = shorter.items[shorter.focus];
      const std::uint32_t job = operations_[focus.operation].job;
      const bool has_steps = operations_.jobs()[job].program != nullptr;
      const bool is_due =
          is_still_filling(run) ||
          (has_steps && (errors[job] >= kFairError || runs_[run].sample.totals.pfc_pauses > 0));
      if (focus.work == 1 || !is_due || !tried.emplace(job, shorter.phase).second) continue;
      if (std::optional<Scene> longer = longer_scene(model_, timeline_, shorter, left)) {
        left -= longer->cpu_seconds;
        scenes.push_back(std::move(*longer));
      }
    }
    if (scenes.empty()) return false;
    std::ranges::move(runner_.run_cold(std::move(scenes)), std::back_inserter(runs_));
    corrections_ = fit_corrections(model_, runs_, halves_);
    return true;
  }

  // The first shortened scene of each family also runs at half its length. That tells what is lost
  // once in a transfer from what is lost for each byte.
  std::optional<Scene> half_of(const Scene& scene, std::uint32_t focus, double place) {
    const Item& item = scene.items[scene.focus];
    const std::pair key{operations_[item.operation].family, is_full(scene.situation.crowding)};
    if (scene.is_at_full_scale || has_control() || !halved_.insert(key).second) return std::nullopt;
    Scene half = scene_around(
        model_, timeline_, focus,
        {scene.sample_ps / 2, scene.sample_ps / 2, scene.cpu_seconds, sample_ps_, place});
    half.is_half = true;
    if (half.items[half.focus].work > 0.75 * item.work) return std::nullopt;
    return half;
  }

  // Jobs that warm up until they settle keep one state through all their scenes. A scene of any
  // other job starts cold, and runs as often as that job has run its step by then.
  std::vector<SceneRun> run_under_control(std::vector<Scene> scenes, double seconds) {
    std::ranges::stable_sort(scenes, {}, &Scene::start);
    const double each = seconds / static_cast<double>(scenes.size());
    std::vector<SceneRun> runs;
    std::vector<Scene> settling;
    for (Scene& scene : scenes) {
      set_recoveries(model_, timeline_, scene);
      const auto settles = [&](const Item& item) {
        return !operations_.jobs()[operations_[item.operation].job].warm_up;
      };
      if (std::ranges::any_of(scene.items, settles)) {
        settling.push_back(std::move(scene));
        continue;
      }
      const std::uint32_t job = operations_[scene.items[scene.focus].operation].job;
      const std::int64_t begun =
          std::ranges::count_if(timeline_.jobs[job].steps,
                                [&](const auto& step) { return step.times.start <= scene.start; });
      const std::int64_t turns =
          operations_.jobs()[job].warm_up.value_or(0) + std::max<std::int64_t>(1, begun);
      std::ranges::move(runner_.run_warm({std::move(scene)}, turns, each),
                        std::back_inserter(runs));
    }
    const double share = each * static_cast<double>(settling.size());
    std::ranges::move(runner_.run_warm(std::move(settling), std::nullopt, share),
                      std::back_inserter(runs));
    return runs;
  }

  // Runs the moment at which routes change with exact packets, and adds what each transfer loses.
  void sample_change(std::size_t phase) {
    const std::vector<std::uint32_t> struck = failures_.struck_by(phase, timeline_);
    if (struck.empty()) return;
    Scene scene = scene_of_change(model_, timeline_, phase, struck,
                                  {.sample_ps = sample_ps_, .cpu_seconds = budget_ / 4});
    if (has_control()) set_recoveries(model_, timeline_, scene);
    SceneRun run = runner_.run_once(std::move(scene));
    for (std::size_t index = 0; index < run.scene->items.size(); ++index) {
      const Item& item = run.scene->items[index];
      const Time lost = run.sample.times[index].length() - item.planned_length;
      if (lost <= Time{} || !std::ranges::binary_search(struck, item.transfer)) continue;
      stalls_[{item.operation, item.occurrence}] += lost;
    }
    changes_.push_back({phase, std::move(run)});
    pass();
  }

  std::vector<double> errors_of_jobs() {
    std::vector<double> errors = luck_;
    const Doubt doubt{model_, corrections_, timeline_};
    for (std::uint32_t job = 0; job < errors.size(); ++job) {
      errors[job] +=
          std::hypot(doubt.error_of(job) * (runner_.has_settled() ? 1 : kMoreIfUnsettled),
                     miss_of_whole_steps(operations_, timeline_, runs_, job));
    }
    return errors;
  }

  void require_certainty(std::span<const double> errors, double largest) const {
    if (!options_.insists && can_afford_exact_run(subnet_, options_.exact_seconds) &&
        std::ranges::any_of(errors, [&](double error) { return error > largest; })) {
      throw CannotSample{kTooIrregular};
    }
  }

  const SamplerOptions& options_;
  std::unique_ptr<Operations> owned_;
  Operations& operations_;
  const sim::Subnet& subnet_;
  SampleRunner runner_;
  Failures failures_;
  double budget_;
  double pass_seconds_;
  double sample_ps_;
  int passes_ = 0;
  int scenes_made_ = 0;

  std::vector<Timing> timings_;
  TransferModel model_;
  std::vector<SceneRun> alone_;
  std::vector<SceneRun> runs_;
  std::vector<HalfRun> halves_;
  Corrections corrections_;
  Doubt::Attempts attempts_;
  std::set<std::pair<std::uint32_t, bool>> halved_;  // By family, and whether links were full.
  std::vector<SampledChange> changes_;
  Stalls stalls_;
  Timeline timeline_;
  std::vector<double> luck_;  // By job. See Failures::luck().
};

}  // namespace

SampledNetwork sample_network(const Plan& plan, std::size_t network,
                              const SamplerOptions& options) {
  return Sampler{plan, network, options}.run();
}

}  // namespace fabricsim::scenarios::sampling
