#include "sim/explain/explainer.h"

#include <algorithm>

#include "sim/explain/rounds.h"

namespace fabricsim::sim {
namespace {

// The trails may hold a million footprints, and a full window on every connection.
constexpr std::size_t kUsualFootprints = 1 << 20;
constexpr std::size_t kFootprintsPerConnection = 8;
// The run's first steps keep their details while there is room. Each job's worst keeps them too.
constexpr std::size_t kFirstStepsInDetail = 32;
constexpr std::size_t kRowsForFirstSteps = 8000;
constexpr double kNotablyWorse = 1.02;

}  // namespace

Explainer::Explainer(const Subnet& subnet, Cluster& cluster, std::size_t part, std::uint64_t seed,
                     FirstNumbers first, TimelineSamples& samples)
    : cluster_{cluster},
      part_{part},
      first_{first},
      scene_{subnet, with_trails(cluster.part(part)), seed, cluster.share_out},
      attribution_{scene_},
      places_{scene_},
      timeline_{scene_, first, samples},
      jobs_(subnet.jobs.size()) {}

Endpoints& Explainer::with_trails(Endpoints& endpoints) {
  endpoints.trails.resize(endpoints.network.server_count);
  return endpoints;
}

Time Explainer::open_since(std::uint32_t job) const {
  if (job_of(job).structure() != Job::Structure::steps) return {};
  const std::span<const StepTimes> steps = job_of(job).steps();
  return jobs_[job].step < steps.size() ? steps[jobs_[job].step].start : kEndOfTime;
}

void Explainer::catch_up(Time now) {
  scene_.history.skip_to(now);
  timeline_.take_messages();
  for (std::uint32_t job = 0; job < jobs_.size(); ++job) explain_finished_steps(job);
  forget();
}

void Explainer::explain_finished_steps(std::uint32_t job) {
  for (const Mark& end : std::exchange(scene_.endpoints.jobs[job].step_ends, {})) {
    const StepTimes& times = job_of(job).steps()[jobs_[job].step];
    trace(job, {&end, 1});
    close_step(job, {times.start, times.finish}, true);
  }
}

// Of several paths it takes the one that lost most.
void Explainer::trace(std::uint32_t job, std::span<const Mark> ends) {
  std::vector<Leg> worst_legs;
  std::vector<Share> worst_shares;
  double most_lost = -1;
  for (const Mark& end : ends) {
    std::vector<Leg> legs =
        trace_back(scene_.endpoints, end, jobs_[job].traced_until.value_or(open_since(job)));
    std::vector<Share> shares = attribution_.split(legs);
    double lost = 0;
    for (const Share& share : shares) lost += share.lost_ps;
    if (lost <= most_lost) continue;
    most_lost = lost;
    worst_legs = std::move(legs);
    worst_shares = std::move(shares);
  }
  jobs_[job].account.add_path(places_, worst_legs, worst_shares);
}

void Explainer::forget() {
  const Time now = scene_.history.known_until();
  Time history_since = now;
  Time trails_since = now;
  std::vector<std::uint32_t> traced;
  for (std::uint32_t job = 0; job < jobs_.size(); ++job) {
    history_since = std::min(history_since, open_since(job));
    if (job_of(job).structure() == Job::Structure::independent_flows || open_since(job) > now) {
      continue;
    }
    traced.push_back(job);
    trails_since = std::min(trails_since, open_since(job));
  }
  scene_.history.tidy(history_since);

  std::size_t footprints = 0;
  for (Trail& trail : scene_.endpoints.trails) {
    std::deque<Footprint>& own = trail.footprints;
    while (!own.empty() && own.front().start.at < trails_since) own.pop_front();
    footprints += own.size();
  }
  if (footprints <=
      kUsualFootprints + (kFootprintsPerConnection * scene_.endpoints.connections.size())) {
    return;
  }
  // Which path will be the critical one is not known yet, so the one that has lost most stands in.
  for (const std::uint32_t job : traced) {
    trace(job, latest_releases(scene_.endpoints, job));
    jobs_[job].traced_until = now;
  }
  for (Trail& trail : scene_.endpoints.trails) trail.footprints.clear();
}

void Explainer::close_step(std::uint32_t job, Span span, bool finished) {
  Progress& progress = jobs_[job];
  Findings::Step step{.job = job,
                      .step = progress.step,
                      .ideal = {},
                      .actual = span.to - span.from,
                      .finished = finished,
                      .exact = finished && !progress.traced_until};
  const Time least = finished ? job_of(job).least_step_time() : Time{};
  std::ranges::copy(progress.account.close(places_, step, least), std::back_inserter(losses_));
  keep(step, span);
}

void Explainer::keep(const Findings::Step& step, Span span) {
  Progress& progress = jobs_[step.job];
  const Time lost = step.actual - step.ideal;
  const bool is_early =
      first_details_.size() < kFirstStepsInDetail && detail_rows_ < kRowsForFirstSteps;
  const bool is_worst = lost.real() > kNotablyWorse * progress.most_lost.real() || !step.finished;
  if (is_early || is_worst) {
    Detail detail{steps_.size(), progress.account.legs(scene_.endpoints),
                  grow_pause_forest(scene_, span)};
    detail_rows_ += detail.legs.size() + detail.forest.pauses.size();
    if (is_early) {
      first_details_.push_back(std::move(detail));
    } else {
      progress.worst = std::move(detail);
    }
    progress.most_lost = std::max(progress.most_lost, lost);
  }
  steps_.push_back(step);
  scene_.history.keep_finely();  // The next step may be short, though another job's is long.
  ++progress.step;
  progress.account = {};
  progress.traced_until.reset();
}

void Explainer::explain_flows(std::uint32_t job, Time stop) {
  const JobEntry& entry = scene_.endpoints.jobs[job];
  std::vector<Leg> flows;
  Span whole{kEndOfTime, {}};
  for (std::uint32_t index = 0; index < entry.job->connections().size(); ++index) {
    const ConnectionId id = entry.first_connection + index;
    const ConnectionState& state = scene_.endpoints.connections[id];
    if (state.messages_posted == 0 || state.start == stop) continue;
    const Time finish = cluster_.finish_of(part_, id);
    // Of one that was cut short, its NIC's sending tells how much was done.
    const Leg& flow =
        flows.emplace_back(Leg{.kind = Mark::Kind::ack,
                               .subject = id,
                               .size = finish == kNotReached ? Bytes{} : state.posted,
                               .span = {state.start, finish == kNotReached ? stop : finish}});
    whole = {std::min(whole.from, flow.span.from), std::max(whole.to, flow.span.to)};
  }
  if (flows.empty()) return;
  const bool finished = entry.job->finished();
  if (entry.job->structure() == Job::Structure::chained_flows) {
    const Leg last = std::ranges::max(flows, {}, [](const Leg& flow) { return flow.span.to; });
    const Mark end = Mark::of(Mark::Kind::ack, last.span.to, last.subject, 0);
    trace(job, {&end, 1});
    return close_step(job, whole, finished);
  }
  Account& account = jobs_[job].account;
  const Rounds rounds =
      account_for_rounds(std::move(flows), scene_, attribution_, places_, account);
  Findings::Step step{
      .job = job, .ideal = {}, .actual = rounds.mean, .finished = finished, .exact = rounds.exact};
  std::ranges::copy(account.close(places_, step, {}, rounds.count), std::back_inserter(losses_));
  keep(step, whole);
}

void Explainer::explain_rest(std::uint32_t job, Time stop, const std::optional<Halt>& halt) {
  const Time since = open_since(job);
  if (halt && since <= stop && !job_of(job).finished()) {
    // A step that can never finish is lost whole.
    jobs_[job].account = {};
    losses_.push_back({.step = jobs_[job].step,
                       .place = places_.add_halt(job, halt->kind, halt->where, halt->text),
                       .lost = stop - since});
    keep({.job = job,
          .step = jobs_[job].step,
          .ideal = {},
          .actual = stop - since,
          .finished = false},
         {since, stop});
  } else if (job_of(job).structure() != Job::Structure::steps) {
    explain_flows(job, stop);
  } else if (since < stop) {
    trace(job, latest_releases(scene_.endpoints, job));
    close_step(job, {since, stop}, false);
  }
}

void Explainer::finish(Time stop, const std::optional<Halt>& halt, Findings& findings) {
  timeline_.finish();
  for (std::uint32_t job = 0; job < jobs_.size(); ++job) {
    explain_finished_steps(job);
    explain_rest(job, stop, halt);
    if (auto& worst = jobs_[job].worst) first_details_.push_back(std::move(*worst));
  }

  const auto first_place = static_cast<std::uint32_t>(findings.places.size());
  const auto append = [](auto& table, auto rows, const auto& renumber) {
    for (auto& row : rows) renumber(table.emplace_back(std::move(row)));
  };
  for (Detail& detail : first_details_) {
    Findings::Step& step = steps_[detail.step];
    const auto first_pause = static_cast<std::uint32_t>(findings.pauses.size());
    step.detailed = true;
    step.victims = detail.forest.victim_count;
    const auto label = [&](auto& row) {
      row.job = first_.job + step.job;
      row.step = step.step;
    };
    append(findings.legs, std::move(detail.legs), [&](Findings::Leg& leg) {
      label(leg);
      if (leg.place) *leg.place += first_place;
    });
    append(findings.pauses, std::move(detail.forest.pauses), [&](Findings::Pause& pause) {
      label(pause);
      pause.port += first_.port;
      if (pause.parent) *pause.parent += first_pause;
    });
    append(findings.victims, std::move(detail.forest.victims), [&](Findings::Victim& victim) {
      label(victim);
      victim.owner += first_.job;
      victim.held_at += first_pause;
    });
  }
  append(findings.places, places_.describe(), [&](Findings::Place& place) {
    place.job += first_.job;
    if (place.port) *place.port += first_.port;
  });
  std::ranges::stable_sort(steps_, {}, &Findings::Step::job);
  append(findings.losses, std::move(losses_), [&](auto& loss) { loss.place += first_place; });
  append(findings.steps, std::move(steps_), [&](auto& step) { step.job += first_.job; });
}

}  // namespace fabricsim::sim
