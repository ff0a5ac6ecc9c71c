#include "tools/summary/explain/explanation.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "scenarios/run/tables.h"
#include "sim/base/format.h"
#include "sim/base/input_error.h"
#include "tools/store/findings_tables.h"
#include "tools/store/result_file.h"
#include "tools/store/run_metrics.h"
#include "tools/store/table_reader.h"
#include "tools/summary/comparison.h"
#include "tools/summary/explain/link_use.h"
#include "tools/summary/explain/projection.h"
#include "tools/summary/explain/suggestions.h"

namespace fabricsim::tools {
namespace {

using sim::Findings;

constexpr std::size_t kOtherPlacesNamed = 3;
// A job that loses less than this share of its ideal time is called healthy.
constexpr double kNotableLoss = 0.05;
// A cause that takes less than this share of the time gets no suggestions.
constexpr double kWorthSuggesting = 0.01;
constexpr double kPicosecondsPerHour = 3600.0 * kPicosecondsPerSecond;

struct StoredJob {
  std::string name;
  std::int64_t gpus = 0;
  bool has_steps = false;          // It is false for a job of independent flows.
  Time collective_ideal;           // Negative unless the job is one collective.
  bool has_fixed_buffers = false;  // Those of the protocols LL and LL128 do not follow nccl.buffer.
};

struct StoredRun {
  std::string failure;
  scenarios::Value scenario;
  std::vector<StoredJob> jobs;
  StoredPorts ports;
  StoredFindings stored;
  StepSpans step_spans;
};

std::vector<StoredJob> read_jobs(const hdf5::Handle& file, const scenarios::Value& scenario) {
  TableReader table{file, "jobs"};
  const Texts names = table.texts("job");
  const Numbers groups = table.numbers("groups");
  const Numbers ranks = table.numbers("ranks");
  const Numbers ideals = table.numbers("ideal_ps");
  const Texts descriptions = table.texts("what");
  std::vector<StoredJob> jobs;
  jobs.reserve(names.size());
  for (std::size_t row = 0; row < names.size(); ++row) {
    jobs.push_back({.name = names[row],
                    .gpus = groups[row] * ranks[row],
                    .has_steps = scenario.find(fmt::format("jobs.{}.steps", row)) != nullptr,
                    .collective_ideal = Time{ideals[row]},
                    .has_fixed_buffers = descriptions[row].find(" with LL") != std::string::npos});
  }
  return jobs;
}

// Builds findings for a file without a record of causes: each step's time, with no loss.
StoredFindings findings_from_step_times(const hdf5::Handle& file) {
  TableReader table{file, "steps"};
  const Texts jobs = table.texts("job");
  const Numbers steps = table.numbers("step");
  const Numbers starts = table.numbers("start_ps");
  const Numbers finishes = table.numbers("finish_ps");
  StoredFindings stored;
  for (std::size_t row = 0; row < jobs.size(); ++row) {
    if (finishes[row] < 0) continue;
    if (stored.job_names.empty() || jobs[row] != stored.job_names.back()) {
      stored.job_names.push_back(jobs[row]);
    }
    const Time time{finishes[row] - starts[row]};
    stored.findings.steps.push_back({.job = static_cast<std::uint32_t>(stored.job_names.size() - 1),
                                     .step = static_cast<std::uint32_t>(steps[row]),
                                     .ideal = time,
                                     .actual = time});
  }
  return stored;
}

std::string cause_phrase(const Cause& cause) {
  const std::map<std::string, std::string> words{
      {"ecmp_collision", "ECMP collision at"},
      {"pfc_victim", "flow control that spread from"},
      {"failure", "a failure at"},
      {"straggler", "a straggler at"},
      {"loss", "packet loss at"},
      {"congestion_control", "congestion control, which slowed the senders across"},
      {"timeout", "timeouts after losses at"},
      {"scale_up", "another job's traffic on"},
      {"latency", "the latency of hop after hop, most at"},
      {"window", "a window too small for the latency at"},
      {"placement", "groups placed across scale-up domains, on"}};
  return fmt::format("{} {}{}",
                     words.contains(cause.kind) ? words.at(cause.kind) : cause.kind + " at",
                     cause.where, cause.elsewhere.empty() ? "" : " and elsewhere");
}

// "flows" stands for the scenario's own flows on every network.
bool is_named(const std::string& job, const std::string& name) {
  return job == name || (name == "flows" && job.starts_with("flows on "));
}

class ExplanationBuilder {
 public:
  ExplanationBuilder(const StoredRun& run, const Scope& scope, Explanation& result)
      : run_{run},
        findings_{run.stored.findings},
        names_{run.stored.job_names},
        scope_{scope},
        result_{result} {}

  void build() {
    check_scope();
    add_times();
    result_.causes = causes_of(std::nullopt);
    add_details();
    result_.headline = headline();
  }

 private:
  [[nodiscard]] bool covers(std::uint32_t job, std::uint32_t step) const {
    return (!scope_.job || is_named(names_[job], *scope_.job)) &&
           scope_.step.value_or(step) == step;
  }
  [[nodiscard]] const StoredJob* find_job(const std::string& name) const {
    const auto found = std::ranges::find(run_.jobs, name, &StoredJob::name);
    return found == run_.jobs.end() ? nullptr : &*found;
  }

  void check_scope() const {
    const auto is_asked_for = [&](const std::string& name) {
      return !scope_.job || is_named(name, *scope_.job);
    };
    if (scope_.job && std::ranges::none_of(names_, is_asked_for)) refuse_job(*scope_.job, names_);
    if (!scope_.step) return;
    std::int64_t steps = 0;
    for (const Findings::Step& step : findings_.steps) {
      if (is_asked_for(names_[step.job])) {
        steps = std::max<std::int64_t>(steps, step.step + 1);
      }
    }
    if (*scope_.step < steps) return;
    throw InputError{fmt::format("--step: there is no step {}; valid steps: {}", *scope_.step,
                                 steps == 0 ? "none" : fmt::format("0 to {}", steps - 1))};
  }

  void add_times() {
    std::map<std::uint32_t, JobTimes> jobs;
    std::map<std::uint32_t, bool> unfinished;
    bool exact = true;
    for (const Findings::Step& step : findings_.steps) {
      if (!covers(step.job, step.step)) continue;
      JobTimes& job = jobs[step.job];
      ++job.steps;
      job.ideal += step.ideal;
      job.actual += step.actual;
      job.rounds = step.rounds;
      unfinished[step.job] |= !step.finished;
      exact = exact && (step.exact || !step.finished);
    }
    for (auto& [id, job] : jobs) {
      job.job = names_[id];
      const StoredJob* const stored = find_job(job.job);
      job.gpus = stored != nullptr ? stored->gpus : 0;
      if (stored != nullptr && stored->has_steps && !unfinished[id] && result_.recorded) {
        const Projection projection =
            scope_.step ? Projection{job.actual - job.ideal}
                        : project(run_.scenario, findings_, id, run_.step_spans.at(job.job));
        job.lost_gpu_hours = projection.each_step.real() *
                             static_cast<double>(scope_.training_steps) *
                             static_cast<double>(job.gpus) / kPicosecondsPerHour;
        if (projection.leaves_out_losses) {
          result_.notes.push_back(fmt::format(
              "Some losses of job {} do not recur, and are not projected over later steps.",
              job.job));
        }
      }
      result_.ideal += job.ideal;
      result_.actual += job.actual;
      result_.jobs.push_back(job);
    }
    if (exact) return;
    result_.notes.emplace_back(
        "There was too much traffic to follow all of it, so the split rests on a sample.");
  }

  // Returns the causes of all jobs in the scope, the worst first. Those of one job have no
  // suggestions.
  [[nodiscard]] std::vector<Cause> causes_of(const std::optional<std::string>& only_job) const {
    std::vector<Cause> causes;
    // /causes has a row for each job and place. Rows with the same kind and place are added up.
    struct Tally {
      Time lost;
      std::map<std::uint32_t, Time> by_row;
    };
    std::map<sim::CauseKind, std::map<std::string, Tally>> kinds;
    for (const Findings::Loss& loss : findings_.losses) {
      const Findings::Place& place = findings_.places[loss.place];
      if (!covers(place.job, loss.step) || (only_job && names_[place.job] != *only_job)) continue;
      Tally& tally = kinds[place.kind][place.where];
      tally.lost += loss.lost;
      tally.by_row[loss.place] += loss.lost;
    }
    for (const auto& [kind, places] : kinds) {
      Cause cause;
      cause.kind = sim::kCauseNames[static_cast<std::size_t>(kind)];
      std::vector<const std::pair<const std::string, Tally>*> named;
      for (const auto& place : places) {
        cause.lost += place.second.lost;
        if (!place.first.empty()) named.push_back(&place);
      }
      if (named.empty()) throw hdf5::Error{"a cause has no place"};
      std::ranges::stable_sort(named, std::greater{},
                               [](auto* place) { return place->second.lost; });
      const Tally& worst = named.front()->second;
      const Findings::Place& place =
          findings_.places[std::ranges::max_element(worst.by_row, {}, [](const auto& row) {
                             return row.second;
                           })->first];
      cause.where = place.where;
      cause.job = names_[place.job];
      cause.lost_there = worst.lost;
      cause.evidence = place.evidence;
      for (std::size_t next = 1; next < named.size() && next <= kOtherPlacesNamed; ++next) {
        cause.elsewhere.push_back(named[next]->first);
      }
      const auto job = std::ranges::find(result_.jobs, cause.job, &JobTimes::job);
      if (job == result_.jobs.end()) throw hdf5::Error{"a cause of no job"};
      if (!only_job && cause.lost.real() >= kWorthSuggesting * job->actual.real()) {
        cause.suggestions = suggest(run_.scenario, site_of(place));
      }
      causes.push_back(std::move(cause));
    }
    std::ranges::stable_sort(causes, std::greater{}, &Cause::lost);
    return causes;
  }

  [[nodiscard]] CauseSite site_of(const Findings::Place& place) const {
    CauseSite site{.kind = place.kind, .job = {}, .node = {}};
    if (const StoredJob* const job = find_job(names_[place.job])) {
      site.job = job - run_.jobs.data();
      site.has_fixed_buffers = job->has_fixed_buffers;
    }
    if (place.port) {
      const sim::PortRecord& port = run_.ports.ports[*place.port];
      site.node = run_.ports.nodes[port.node].name;
      site.tier = std::min(run_.ports.nodes[port.node].tier, run_.ports.nodes[port.peer].tier);
    }
    for (const Findings::Victim& victim : findings_.victims) {
      if (victim.owner != place.job) continue;
      site.victims.emplace(std::to_string(victim.source), std::to_string(victim.destination));
    }
    return site;
  }

  void add_details() {
    const Findings::Step* shown = nullptr;
    const auto severity = [](const Findings::Step& step) {
      return std::pair{step.actual - step.ideal, step.victims};
    };
    for (const Findings::Step& step : findings_.steps) {
      if (!step.detailed || !covers(step.job, step.step)) continue;
      if (shown == nullptr || severity(step) > severity(*shown)) shown = &step;
    }
    if (shown == nullptr) {
      if (!result_.recorded || result_.jobs.empty()) return;
      result_.notes.emplace_back(
          "The file has the critical path and the pause tree only of the first steps, and of each "
          "job's worst.");
      return;
    }
    result_.shown_job = names_[shown->job];
    result_.shown_step = shown->step;
    result_.victim_count = shown->victims;
    const auto is_shown = [&](const auto& row) {
      return row.job == shown->job && row.step == shown->step;
    };
    for (const Findings::Leg& leg : findings_.legs) {
      if (!is_shown(leg)) continue;
      const Findings::Place* const place = leg.place ? &findings_.places[*leg.place] : nullptr;
      result_.critical_path.push_back(
          {scenarios::kLegNames[static_cast<std::size_t>(leg.kind)], leg.source, leg.destination,
           leg.size, leg.start, leg.finish, leg.lost,
           place != nullptr ? sim::kCauseNames[static_cast<std::size_t>(place->kind)] : "",
           place != nullptr ? place->where : ""});
    }
    if (shown->legs > std::ssize(result_.critical_path)) {
      result_.notes.push_back(fmt::format(
          "The critical path has {} legs, of which the file keeps the {} that lost most.",
          shown->legs, result_.critical_path.size()));
    }
    add_pause_tree(is_shown);
  }

  void add_pause_tree(const auto& is_shown) {
    std::map<std::uint32_t, std::size_t> nodes;  // Maps a row of /pause_tree to its node.
    const auto node_at = [&](std::uint32_t row) {
      if (!nodes.contains(row)) throw hdf5::Error{"a pause tree is broken"};
      return nodes[row];
    };
    for (std::uint32_t row = 0; row < findings_.pauses.size(); ++row) {
      const Findings::Pause& pause = findings_.pauses[row];
      if (!is_shown(pause)) continue;
      PauseNode node{pause.port, pause.name, std::nullopt, 0, pause.first, pause.held};
      if (pause.parent) {
        node.parent = node_at(*pause.parent);
        node.depth = result_.pause_tree[*node.parent].depth + 1;
      }
      nodes[row] = result_.pause_tree.size();
      result_.pause_tree.push_back(std::move(node));
    }
    for (const Findings::Victim& victim : findings_.victims) {
      if (!is_shown(victim)) continue;
      result_.victims.push_back(
          {names_[victim.owner], victim.source, victim.destination, node_at(victim.held_at)});
    }
  }

  // Returns the headline's first clause, such as "Job train took 3 ms a step".
  [[nodiscard]] std::string duration_clause(const JobTimes& job) const {
    const StoredJob* const stored = find_job(job.job);
    const std::string time = readable(job.actual / job.steps);
    if (stored == nullptr || !stored->has_steps) {
      const std::string flows = stored == nullptr ? job.job : "flows of job " + job.job;
      if (job.steps > 1) {
        return fmt::format("The {} took {} in the mean over their networks", flows, time);
      }
      if (job.rounds > 1) {
        return fmt::format("The {} took {} in the mean over {} rounds", flows, time, job.rounds);
      }
      return fmt::format("The {} took {}", flows, time);
    }
    if (scope_.step) return fmt::format("Step {} of job {} took {}", *scope_.step, job.job, time);
    return fmt::format("Job {} took {} a step", job.job, time);
  }

  // Returns a clause such as "1.50 times the ideal 2 ms". `run` gives the ideal of a collective
  // alone.
  [[nodiscard]] std::string ideal_clause(const JobTimes& job) const {
    const Time ideal = job.ideal / job.steps;
    std::string clause =
        fmt::format("{:.2f} times the ideal {}",
                    job.actual.real() / std::max(1.0, job.ideal.real()), readable(ideal));
    const StoredJob* const stored = find_job(job.job);
    if (stored == nullptr || stored->collective_ideal < Time{} ||
        stored->collective_ideal.real() > (1 - kNotableLoss) * ideal.real() ||
        stored->collective_ideal > ideal) {
      return clause;
    }
    return fmt::format("{} (of which {} for the collective)", clause,
                       readable(stored->collective_ideal));
  }

  // A collective's loss is measured against the collective, however long the job computes.
  [[nodiscard]] bool is_healthy(const JobTimes& job) const {
    const StoredJob* const stored = find_job(job.job);
    const bool is_collective = stored != nullptr && stored->collective_ideal > Time{};
    return (job.actual - job.ideal).real() <=
           kNotableLoss * (is_collective ? stored->collective_ideal * job.steps : job.ideal).real();
  }

  [[nodiscard]] std::string headline() const {
    const bool stopped = std::ranges::any_of(findings_.steps, [&](const Findings::Step& step) {
      return !step.finished && covers(step.job, step.step);
    });
    if (!result_.completed && (stopped || result_.jobs.empty() || !result_.recorded)) {
      return fmt::format("The traffic did not finish: {}.", run_.failure);
    }
    if (result_.jobs.empty()) return "The run finished, but its file has no record of causes.";
    if (!result_.recorded) {
      return duration_clause(result_.jobs.front()) + "; the file has no record of causes.";
    }
    const auto worst = std::ranges::max_element(result_.jobs, {}, [&](const JobTimes& job) {
      return std::pair{!is_healthy(job), job.actual - job.ideal};
    });
    const std::string times = duration_clause(*worst) + ", " + ideal_clause(*worst);
    if (is_healthy(*worst)) return times + "; nothing in the run lost notable time.";
    const std::vector<Cause> own = causes_of(worst->job);
    const auto cause =
        std::ranges::find_if(own, [](const Cause& each) { return each.kind != "unexplained"; });
    if (cause == own.end()) return times + "; no rule explains why.";
    const bool is_mostly_unexplained = cause != own.begin();
    const double share = cause->lost.real() / (worst->actual - worst->ideal).real();
    const char* const how = is_mostly_unexplained
                                ? "; the largest part of that is unexplained, and the next is owing"
                                : ", owing above all";
    return fmt::format("{}{} to {}.", times,
                       share > 1 - kNotableLoss && !is_mostly_unexplained ? ", owing" : how,
                       cause_phrase(*cause));
  }

  const StoredRun& run_;
  const Findings& findings_;
  const std::vector<std::string>& names_;
  const Scope& scope_;
  Explanation& result_;
};

}  // namespace

Explanation explain(const std::filesystem::path& path, const Scope& scope) {
  Explanation result;
  result.file = path;
  read_result_file(path, [&](const hdf5::Handle& file) {
    if (hdf5::has_attribute(file, "varied_keys")) {
      throw InputError{path.string() + ": holds a study; name the file of one of its runs"};
    }
    StoredRun run;
    run.failure = hdf5::read_text_attribute(file, "cause");
    run.scenario = scenarios::parse_yaml(hdf5::read_text_attribute(file, "scenario"),
                                         scenarios::Origin::of(path, scenarios::kFileLayer));
    run.jobs = read_jobs(file, run.scenario);
    run.ports = read_ports(file);
    run.step_spans = read_step_spans(file);
    std::optional<StoredFindings> stored = read_findings(file, run.ports.ports.size());
    result.completed = run.failure.empty();
    result.recorded = stored.has_value();
    run.stored = stored ? std::move(*stored) : findings_from_step_times(file);
    if (!result.recorded) {
      result.notes.emplace_back(
          "It was written with record_causes: false. To learn the causes, "
          "run the scenario that `export --format scenario` prints.");
    }
    result.is_sampled = is_sampled(file);
    if (result.is_sampled && hdf5::read_text_attribute(file, "exact_because").empty()) {
      result.notes.emplace_back(
          "The run was sampled. Its causes are scaled from samples, and the evidence and the "
          "pauses are those of single samples.");
    }
    ExplanationBuilder{run, scope, result}.build();
    const Time end{static_cast<std::int64_t>(hdf5::read_number_attribute(file, "end_ps"))};
    result.utilisation = measure_link_use(file, run.ports, end);
  });
  return result;
}

}  // namespace fabricsim::tools
