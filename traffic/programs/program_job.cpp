#include "traffic/programs/program_job.h"

#include <algorithm>
#include <set>
#include <utility>

#include "traffic/programs/rehearsal.h"

namespace fabricsim::traffic {
namespace {

constexpr std::uint32_t kBeginStep = 0;
constexpr std::uint32_t kBeginScript = 1;   // The subject is a rank.
constexpr std::uint32_t kComputed = 2;      // Likewise, and the task follows.
constexpr std::uint32_t kTag = 3;           // The subject is a pipe, and the tag follows.
constexpr std::uint32_t kReachBarrier = 4;  // With the server's first call and its last end.

}  // namespace

ProgramJob::ProgramJob(std::string name, std::shared_ptr<const Program> program,
                       std::vector<Gpu> gpus, const Pace& pace, const Method& method,
                       Time least_latency)
    : name_{std::move(name)},
      program_{std::move(program)},
      gpus_{std::move(gpus)},
      pace_{pace},
      least_latency_{least_latency},
      // Servers report to the first one, which releases them.
      signal_latency_{pace.barrier_latency / 2},
      collectives_{method},
      running_(gpus_.size()) {
  prepare_collectives();
  prepare_sends(method.priority);
  if (!pipes_.empty()) signal_latency_ = std::min(signal_latency_, least_latency);
  progress_.reserve(gpus_.size());
  for (Rank rank = 0; rank < gpus_.size(); ++rank) {
    progress_.emplace_back(program_->script_of(rank));
    ServerState& state = states_[gpus_[rank].server];
    if (state.ranks++ > 0) continue;
    servers_.push_back(gpus_[rank].server);
    state.first_rank = rank;
    state.picoseconds_by_kind.resize(kinds_.size());
  }
}

std::unique_ptr<ProgramJob> ProgramJob::again(std::int64_t steps) const {
  Pace pace = pace_;
  pace.steps = steps;
  return std::make_unique<ProgramJob>(name_, program_, gpus_, pace, collectives_.method(),
                                      least_latency_);
}

std::uint32_t ProgramJob::kind_called(const std::string& name) {
  if (std::ranges::count(kinds_, name, &KindTotals::kind) == 0) kinds_.push_back({.kind = name});
  return static_cast<std::uint32_t>(std::ranges::find(kinds_, name, &KindTotals::kind) -
                                    kinds_.begin());
}

void ProgramJob::prepare_collectives() {
  std::set<const CallPlan*> known;
  for (const auto& [kind_name, ranks] : program_->groups) {
    const std::uint32_t kind = kind_called(kind_name);
    std::vector<Gpu> gpus;
    for (const Rank rank : ranks) {
      members_.push_back({.rank = rank, .kind = kind, .is_first = gpus.empty()});
      gpus.push_back(gpus_[rank]);
    }
    // All members make the same calls, so the first's stand for all.
    const auto& seats = program_->roles[ranks.front()].seats;
    const auto seat =
        std::ranges::find(seats, first_member_.size(), &Program::Seat::group) - seats.begin();
    first_member_.push_back(collectives_.add_group(gpus));
    const Script& script = program_->script_of(ranks.front());
    for (const TaskId task : script.joins_of(static_cast<std::uint32_t>(seat))) {
      const Request& request = script.join(task).request;
      const CallPlan& plan = collectives_.prepare(first_member_.back(), request);
      if (known.insert(&plan).second) plans_.emplace_back(&plan, static_cast<Rank>(ranks.size()));
      volume_.add(plan.volume, 1);
      const double callers =
          request.collective == Collective::send ? 1 : static_cast<double>(ranks.size());
      kinds_[kind].calls += callers;
      kinds_[kind].bytes += callers * request.size.real();
    }
  }
  connections_ = collectives_.take_connections();
}

void ProgramJob::prepare_sends(sim::Priority priority) {
  first_pipe_ = static_cast<sim::ConnectionId>(connections_.size());
  const auto is_send = [](const Task& task) { return std::holds_alternative<Send>(task.action); };
  if (std::ranges::none_of(program_->scripts, [&](const Script& script) {
        return std::ranges::any_of(script.tasks(), is_send);
      })) {
    return;
  }
  pipe_kind_ = kind_called("sends");
  for (Rank rank = 0; rank < program_->ranks(); ++rank) {
    for (const Task& task : program_->script_of(rank).tasks()) {
      if (!is_send(task)) continue;
      const auto [size, to, tag] = std::get<Send>(task.action);
      const bool near = gpus_[rank].domain == gpus_[to].domain;
      (near ? volume_.through_scale_up : volume_.through_nics) += size.real();
      ++volume_.messages;
      ++kinds_[pipe_kind_].calls;
      kinds_[pipe_kind_].bytes += size.real();
      if (!pipe_between_.try_emplace({rank, to}, pipes_.size()).second) continue;
      pipes_.push_back({.from = rank, .to = to});
      connections_.push_back(
          {.source = gpus_[rank].nic,
           .destination = gpus_[to].nic,
           .medium = near ? sim::Connection::Medium::scale_up : sim::Connection::Medium::network,
           .exit = gpus_[rank].nic,
           .priority = priority,
           .reports_acknowledged = true,
           .belongs_to_nccl = true});
    }
  }
}

void ProgramJob::on_start(sim::Host& host) {
  host.signal(host.server(), pace_.start, {.kind = kBeginStep});
}

void ProgramJob::on_signal(sim::Host& host, const sim::Signal& signal) {
  switch (signal.kind) {
    case kBeginStep:
      return begin_step(host);
    case kBeginScript:
      progress_[signal.subject].restart();
      running_[signal.subject] = 1;
      return advance(host, signal.subject);
    case kComputed:
      progress_[signal.subject].finish(static_cast<TaskId>(signal.first));
      return advance(host, signal.subject);
    case kTag:
      pipes_[signal.subject].tags.push(signal.first);
      return empty_pipe(host, pipes_[signal.subject]);
    case kReachBarrier:
      return reach_barrier(host, signal);
    default:
      if (const auto member = collectives_.on_signal(host, signal)) {
        finish_join(host, members_[*member]);
      }
  }
}

void ProgramJob::on_received(sim::Host& host, sim::ConnectionId connection) {
  if (connection < first_pipe_) return collectives_.on_received(host, connection);
  Pipe& pipe = pipes_[connection - first_pipe_];
  ++pipe.arrived;
  empty_pipe(host, pipe);
}

void ProgramJob::on_acknowledged(sim::Host& host, sim::ConnectionId connection) {
  Pipe& pipe = pipes_[connection - first_pipe_];
  note_end(host, pipe_kind_, true);
  progress_[pipe.from].finish(pipe.unacknowledged.pop());
  advance(host, pipe.from);
}

void ProgramJob::begin_step(sim::Host& host) {
  ServerState& state = state_of(host);
  const bool more = ++state.step < pace_.steps;
  if (host.server() == servers_.front()) {
    if (!steps_.empty()) {
      steps_.back().finish = host.now();
      host.finish_step();
    }
    if (more) steps_.push_back({.start = host.now()});
  }
  if (!more) return;
  state.step_start = state.last_end = host.now();
  state.first_call = kEndOfTime;
  state.unfinished = state.ranks;
  for (Rank rank = state.first_rank; rank < state.first_rank + state.ranks; ++rank) {
    host.compute(gpus_[rank].nic, pace_.lead(rank, state.step), pace_.compute,
                 {.kind = kBeginScript, .subject = rank});
  }
}

void ProgramJob::advance(sim::Host& host, Rank rank) {
  while (const std::optional<TaskId> task = progress_[rank].begin_next()) {
    const auto& action = program_->script_of(rank).tasks()[*task].action;
    if (const auto* compute = std::get_if<Compute>(&action)) {
      host.compute(gpus_[rank].nic, pace_.stretched(compute->duration, rank), compute->duration,
                   {.kind = kComputed, .subject = rank, .first = *task});
    } else if (const auto* join = std::get_if<Join>(&action)) {
      begin_join(host, rank, *task, *join);
    } else {
      begin_send(host, rank, *task, std::get<Send>(action));
    }
  }
  if (!progress_[rank].done() || std::exchange(running_[rank], 0) == 0) return;
  ServerState& state = state_of(host);
  if (--state.unfinished > 0) return;
  host.signal(
      servers_.front(), signal_latency_,
      {.kind = kReachBarrier, .first = state.first_call.count(), .second = state.last_end.count()});
}

// A pipeline's receiver calls long before there is anything to receive. So a Collective::send
// counts from its sender's call to its receiver's end.
void ProgramJob::begin_join(sim::Host& host, Rank rank, TaskId task, const Join& join) {
  const Program::Seat seat = program_->roles[rank].seats[join.seat];
  const Communicators::MemberId id = first_member_[seat.group] + seat.place;
  members_[id].join = task;
  note_call(host, members_[id].kind,
            join.request.collective != Collective::send || members_[id].is_first);
  collectives_.call(host, id, join.request);
}

void ProgramJob::finish_join(sim::Host& host, const Membership& member) {
  const Collective collective =
      program_->script_of(member.rank).join(member.join).request.collective;
  note_end(host, member.kind, collective != Collective::send || !member.is_first);
  progress_[member.rank].finish(member.join);
  advance(host, member.rank);
}

void ProgramJob::begin_send(sim::Host& host, Rank rank, TaskId task, const Send& send) {
  const std::uint32_t pipe = pipe_between_.at({rank, send.to});
  const sim::NodeId there = gpus_[send.to].server;
  note_call(host, pipe_kind_, true);
  state_of(host).sent.add(send.size);
  pipes_[pipe].unacknowledged.push(task);
  host.signal(there, there == host.server() ? Time{} : signal_latency_,
              {.kind = kTag, .subject = pipe, .first = send.tag});
  host.send(first_pipe_ + pipe, send.size, {});
}

void ProgramJob::empty_pipe(sim::Host& host, Pipe& pipe) {
  for (; pipe.arrived > 0 && !pipe.tags.empty(); --pipe.arrived) {
    progress_[pipe.to].deliver(pipe.from, pipe.tags.pop());
    advance(host, pipe.to);
  }
}

// The sum of the calls' lengths is the sum of their ends less the sum of their starts.
void ProgramJob::note_call(sim::Host& host, std::uint32_t kind, bool counts) {
  if (!counts) return;
  ServerState& state = state_of(host);
  state.first_call = std::min(state.first_call, host.now());
  state.picoseconds_by_kind[kind] -= (host.now() - state.step_start).real();
}

void ProgramJob::note_end(sim::Host& host, std::uint32_t kind, bool counts) {
  ServerState& state = state_of(host);
  state.last_end = host.now();
  if (counts) state.picoseconds_by_kind[kind] += (host.now() - state.step_start).real();
}

void ProgramJob::reach_barrier(sim::Host& host, const sim::Signal& report) {
  earliest_call_ = std::min(earliest_call_, Time{report.first});
  latest_end_ = std::max(latest_end_, Time{report.second});
  if (++at_barrier_ < servers_.size()) return;
  at_barrier_ = 0;
  steps_.back().collective_start = std::min(std::exchange(earliest_call_, kEndOfTime), latest_end_);
  steps_.back().collective_finish = latest_end_;
  for (const sim::NodeId server : servers_) {
    host.signal(server, pace_.barrier_latency - signal_latency_, {.kind = kBeginStep});
  }
}

bool ProgramJob::finished() const {
  return std::ssize(steps_) == pace_.steps && steps_.back().finish != kNotReached;
}

std::string ProgramJob::awaited() const {
  for (Rank rank = 0; rank < progress_.size(); ++rank) {
    if (const std::optional<TaskId> receive = progress_[rank].any_waiting_receive()) {
      return describe_wait(*program_, rank, *receive);
    }
  }
  return {};
}

Time ProgramJob::least_step_time() const {
  Time longest_call;
  for (const auto& [plan, ranks] : plans_) longest_call = std::max(longest_call, plan->ideal);
  return pace_.compute + longest_call + pace_.barrier_latency;
}

std::optional<Time> ProgramJob::quiet_start() const {
  if (pace_.jitter > Time{} || !pipes_.empty() || plans_.empty()) return std::nullopt;
  Time launch = kEndOfTime;
  for (const auto& [plan, ranks] : plans_) {
    launch = std::min(launch, collectives_.launch_latency(*plan));
  }
  return pace_.compute + launch;
}

std::int64_t ProgramJob::rank_on(sim::NicId gpu) const {
  return std::ranges::find(gpus_, gpu, &Gpu::nic) - gpus_.begin();
}

MessageCount ProgramJob::sent() const {
  MessageCount total;
  const auto add = [&](const MessageCount& count) {
    total.messages += count.messages;
    total.payload += count.payload;
  };
  for (Communicators::MemberId id = 0; id < members_.size(); ++id) add(collectives_.sent_by(id));
  for (const sim::NodeId server : servers_) add(states_.at(server).sent);
  return total;
}

std::vector<KindTotals> ProgramJob::kinds() const {
  std::vector<KindTotals> means;
  const auto ranks = static_cast<double>(gpus_.size());
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    if (kinds_[kind].calls == 0) continue;
    double picoseconds = 0;
    for (const sim::NodeId server : servers_) {
      picoseconds += states_.at(server).picoseconds_by_kind[kind];
    }
    means.push_back({.kind = kinds_[kind].kind,
                     .calls = kinds_[kind].calls / ranks,
                     .bytes = kinds_[kind].bytes / ranks,
                     .time = finished() ? Time{std::llround(picoseconds / ranks /
                                                            static_cast<double>(pace_.steps))}
                                        : kNotReached});
  }
  return means;
}

}  // namespace fabricsim::traffic
