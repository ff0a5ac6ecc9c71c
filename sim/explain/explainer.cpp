#include "sim/explain/explainer.h"

#include <algorithm>

#include "sim/explain/rounds.h"

namespace fabricsim::sim {
namespace {

// The trace may hold a million actions, and a full window on every connection.
constexpr std::size_t kUsualActions = 1 << 20;
constexpr std::size_t kActionsPerConnection = 8;
// The run's first steps keep their details while there is room. Each job's worst keeps them too.
constexpr std::size_t kFirstStepsInDetail = 32;
constexpr std::size_t kRowsForFirstSteps = 8000;
constexpr double kNotablyWorse = 1.02;

}  // namespace

Explainer::Explainer(Recording& recording, FirstNumbers first)
    : first_{first},
      recording_{recording},
      attribution_{recording},
      places_{recording},
      jobs_(recording.jobs.size()) {
  for (std::uint32_t job = 0; job < jobs_.size(); ++job) {
    jobs_[job].ideal = job_of(job).ideal_step_time();
  }
}

Time Explainer::open_since(std::uint32_t job) const {
  if (job_of(job).structure() != Job::Structure::steps) return {};
  const std::vector<StepRecord>& steps = recording_.jobs[job].steps;
  return jobs_[job].step < steps.size() ? steps[jobs_[job].step].times.start : kEndOfTime;
}

void Explainer::catch_up(Time now) {
  recording_.history.skip_to(now);

  for (std::uint32_t job = 0; job < jobs_.size(); ++job) explain_finished_steps(job);
  forget();
}

void Explainer::explain_finished_steps(std::uint32_t job) {
  for (const Mark& end : std::exchange(recording_.jobs[job].step_ends, {})) {
    const StepTimes& times = recording_.jobs[job].steps[jobs_[job].step].times;
    trace(job, {&end, 1});
    close_step(job, {times.start, times.finish}, true);
  }
}

// Traces the path back from each of the ends, and adds the one that lost most to the job's account.
void Explainer::trace(std::uint32_t job, std::span<const Mark> ends) {
  std::vector<Leg> worst_legs;
  std::vector<Share> worst_shares;
  double most_lost = -1;
  for (const Mark& end : ends) {
    std::vector<Leg> legs =
        trace_back(recording_, end, jobs_[job].traced_until.value_or(open_since(job)));
    std::vector<Share> shares = attribution_.split(legs);
    double lost = 0;
    for (const Share& share : shares) lost += Claims::is_for_travel(share.kind) ? 0 : share.lost_ps;
    if (lost <= most_lost) continue;
    most_lost = lost;
    worst_legs = std::move(legs);
    worst_shares = std::move(shares);
  }
  jobs_[job].account.add_path(places_, worst_legs, worst_shares);
}

void Explainer::forget() {
  const Time now = recording_.history.known_until();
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
  recording_.history.tidy(history_since);

  std::size_t actions = 0;
  for (std::deque<Action>& own : recording_.trace.actions) {
    while (!own.empty() && own.front().start.at < trails_since) own.pop_front();
    actions += own.size();
  }
  if (actions <= kUsualActions + (kActionsPerConnection * recording_.trace.connections.size())) {
    return;
  }
  // Which path will be the critical one is not known yet, so the one that has lost most stands in.
  for (const std::uint32_t job : traced) {
    trace(job, latest_releases(recording_, job));
    jobs_[job].traced_until = now;
  }
  for (std::deque<Action>& own : recording_.trace.actions) own.clear();
}

void Explainer::close_step(std::uint32_t job, Span span, bool finished) {
  Progress& progress = jobs_[job];
  Findings::Step step{.job = job,
                      .step = progress.step,
                      .ideal = {},
                      .actual = span.to - span.from,
                      .finished = finished,
                      .exact = finished && !progress.traced_until};
  // Nothing says how far an ideal step would have come.
  step.ideal =
      finished ? progress.ideal.value_or(Time{}) : step.actual - progress.account.claimed();
  std::ranges::copy(finished && !progress.ideal ? progress.account.close_as_claimed(places_, step)
                                                : progress.account.close(places_, step),
                    std::back_inserter(losses_));
  keep(step, span);
}

void Explainer::keep(const Findings::Step& step, Span span) {
  Progress& progress = jobs_[step.job];
  const Time lost = step.actual - step.ideal;
  const bool is_early =
      first_details_.size() < kFirstStepsInDetail && detail_rows_ < kRowsForFirstSteps;
  const bool is_worst = lost.real() > kNotablyWorse * progress.most_lost.real() || !step.finished;
  if (is_early || is_worst) {
    Detail detail{steps_.size(), progress.account.legs(recording_),
                  grow_pause_forest(recording_, span)};
    detail_rows_ += detail.legs.size() + detail.forest.pauses.size();
    if (is_early) {
      first_details_.push_back(std::move(detail));
    } else {
      progress.worst = std::move(detail);
    }
    progress.most_lost = std::max(progress.most_lost, lost);
  }
  steps_.push_back(step);
  recording_.history.keep_finely();  // The next step may be short, though another job's is long.
  ++progress.step;
  progress.account = {};
  progress.traced_until.reset();
}

void Explainer::explain_flows(std::uint32_t job, Time stop,
                              std::span<const ConnectionProgress> connections) {
  const JobRecord& entry = recording_.jobs[job];
  std::vector<Leg> flows;
  Span whole{kEndOfTime, {}};
  for (std::uint32_t index = 0; index < entry.job->connections().size(); ++index) {
    const ConnectionId id = entry.first_connection + index;
    const ConnectionProgress& state = connections[id];
    if (state.messages_posted == 0 || state.start == stop) continue;
    const Time finish = state.finish();
    // A flow that was cut short gets no size. Its NIC's counters tell how much of it was sent.
    const Leg& flow =
        flows.emplace_back(Leg{.kind = WaitKind::ack,
                               .subject = id,
                               .size = finish == kNotReached ? Bytes{} : state.posted,
                               .span = {state.start, finish == kNotReached ? stop : finish}});
    whole = {std::min(whole.from, flow.span.from), std::max(whole.to, flow.span.to)};
  }
  if (flows.empty()) return;
  const bool finished = entry.finished();
  if (entry.job->structure() == Job::Structure::chained_flows) {
    const Leg last = std::ranges::max(flows, {}, [](const Leg& flow) { return flow.span.to; });
    const Mark end = Mark::of(WaitKind::ack, last.span.to, last.subject, 0);
    trace(job, {&end, 1});
    jobs_[job].ideal = ideal_of_chain(flows, trace_back(recording_, end, {}), whole, recording_);
    return close_step(job, whole, finished);
  }
  Account& account = jobs_[job].account;
  const Rounds rounds =
      account_for_rounds(std::move(flows), recording_, attribution_, places_, account);
  Findings::Step step{.job = job,
                      .ideal = rounds.ideal,
                      .actual = rounds.mean,
                      .finished = finished,
                      .exact = rounds.exact,
                      .rounds = rounds.in_job};
  std::ranges::copy(account.close(places_, step, rounds.count), std::back_inserter(losses_));
  keep(step, whole);
}

// A step that can never finish is lost whole.
void Explainer::explain_halt(std::uint32_t job, Time stop, const Halt& halt) {
  const Time since = open_since(job);
  jobs_[job].account = {};
  losses_.push_back({.step = jobs_[job].step,
                     .place = places_.add_halt(job, halt.kind, halt.where, halt.text),
                     .lost = stop - since});
  keep(
      {.job = job, .step = jobs_[job].step, .ideal = {}, .actual = stop - since, .finished = false},
      {since, stop});
}

void Explainer::finish(Time stop, std::span<const ConnectionProgress> connections,
                       const FinalState& state, Findings& findings) {
  const std::vector<Halt> halts = find_halts(recording_.subnet, state);
  for (std::uint32_t job = 0; job < jobs_.size(); ++job) {
    explain_finished_steps(job);
    const Time since = open_since(job);
    if (!halts.empty() && since <= stop && !recording_.jobs[job].finished()) {
      explain_halt(job, stop, halts.front());
    } else if (job_of(job).structure() != Job::Structure::steps) {
      explain_flows(job, stop, connections);
    } else if (since < stop) {
      trace(job, latest_releases(recording_, job));
      close_step(job, {since, stop}, false);
    }
    if (auto& worst = jobs_[job].worst) first_details_.push_back(std::move(*worst));
  }
  for (const Halt& halt : halts) {
    for (const Endpoint port : halt.cycle) {
      findings.deadlock.push_back(first_.port + recording_.layout.index_of(port));
    }
  }
  move_rows_to(findings);
}

// Renumbers jobs, ports and rows from those of this network to those of the run.
void Explainer::move_rows_to(Findings& findings) {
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
