#include "scenarios/sampling/fast_forward.h"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "sim/base/event_queue.h"
#include "traffic/programs/whole_calls.h"

namespace fabricsim::scenarios::sampling {
namespace {

constexpr std::uint64_t kEventsPerReport = 1 << 20;

// It is the Host of every part, one at a time.
class FastForward final : public sim::Host, public traffic::CallTaker {
 public:
  FastForward(const TransferModel& model, const Corrections& corrections, const Stalls& stalls)
      : operations_{model.operations},
        runner_{model, corrections, stalls, timeline_,
                [this](OperationId id, std::span<const traffic::Rank> places, Time time,
                       Release release) { on_done(id, places, time, release); }},
        jobs_(operations_.jobs().size()) {
    timeline_.jobs.resize(jobs_.size());
    for (std::uint32_t job = 0; job < jobs_.size(); ++job) add_job(job);
    for (const Operation& operation : operations_.all()) all_transfers_ += operation.transfers;
  }

  Timeline run(const FastForwardLimits& limits) && {
    for (std::uint64_t count = 1; !events_.empty() || !runner_.is_idle(); ++count) {
      const Time transfers_next = runner_.next_time();
      const Time next = std::min(transfers_next, events_.next_time());
      const bool reports = count % kEventsPerReport == 0;
      if (next > limits.time_limit) return cut_short(limits.time_limit);
      if (reports && limits.interrupt != nullptr && *limits.interrupt) return cut_short(now_);
      if (reports && limits.on_progress) limits.on_progress(now_, begun_ / all_transfers_);
      now_ = next;
      next == transfers_next ? runner_.step() : handle(events_.pop());
    }
    if (!std::ranges::all_of(timeline_.jobs, &Timeline::Job::is_finished)) {
      throw CannotSample{"its ranks come to wait for each other"};
    }
    return close();
  }

  [[nodiscard]] sim::NodeId server() const override { return parts_[part_].server; }
  [[nodiscard]] Time now() const override { return now_; }

  void send(sim::ConnectionId connection, Bytes payload, Bytes /*flags*/) override {
    ++begun_;
    runner_.begin(now_, operations_.of_write(job(), connection, payload), {}, released_by_);
  }

  void clear_to_send(sim::ConnectionId /*connection*/) override {
    throw std::logic_error{"only the slices of a collective are cleared to send"};
  }

  void signal(sim::NodeId server, Time delay, const sim::Signal& signal) override {
    const std::uint32_t part = server == parts_[part_].server ? part_ : part_on(job(), server);
    post(now_ + delay, {signal, part, released_by_});
  }

  void compute(sim::GpuId gpu, Time duration, Time usual, const sim::Signal& signal) override {
    Release release = released_by_;
    if (duration > usual) {
      release = {static_cast<std::uint32_t>(timeline_.overruns.size()), Release::Kind::overrun};
      timeline_.overruns.push_back({now_ + usual, now_ + duration, gpu, released_by_});
    }
    post(now_ + duration, {signal, part_, release});
  }

  void report_step(std::uint32_t step, const sim::StepTimes& times) override {
    std::vector<sim::StepRecord>& steps = timeline_.jobs[job()].steps;
    if (step == steps.size()) steps.push_back({.step = step, .times = {}});
    steps[step].times = times;
    if (times.finish != kNotReached) jobs_[job()].step_ends.push_back(released_by_);
  }

  void finish() override {
    if (--jobs_[job()].unfinished_parts > 0) return;
    Timeline::Job& record = timeline_.jobs[job()];
    record.is_finished = true;
    timeline_.end = now_;
    if (!operations_.subnet().jobs[job()]->start_of_only_step()) return;
    record.steps.front().times.finish = record.steps.front().times.collective_finish = now_;
  }

  // A call begins when the last of its ranks has made it.
  void take(traffic::Communicators::MemberId member, const traffic::Request& request,
            std::uint32_t token) override {
    JobState& state = jobs_[job()];
    const traffic::ProgramPlan& plan = operations_.jobs()[job()].program->plan();
    const std::uint32_t group = plan.collectives.member(member).group;
    state.callers[member] = {token, part_};
    state.call_times[member] = now_;
    const std::size_t ranks = plan.program->groups[group].ranks.size();
    if (++state.callers_in[group] < ranks) return;
    state.callers_in[group] = 0;
    state.latest = released_by_;
    ++begun_;
    runner_.begin(now_, operations_.of_call(job(), group, request),
                  std::span{state.call_times}.subspan(plan.first_members[group], ranks),
                  released_by_);
  }

 private:
  // These kinds of signal stand for the other handlers. The subject is a connection.
  static constexpr std::uint32_t kStart = ~std::uint32_t{0};
  static constexpr std::uint32_t kReceived = kStart - 1;
  static constexpr std::uint32_t kAcknowledged = kStart - 2;

  struct Event {
    sim::Signal signal;
    std::uint32_t part = 0;
    Release released_by{};
  };
  struct Part {
    std::unique_ptr<sim::JobPart> state;
    std::uint32_t job = 0;
    sim::NodeId server = 0;
  };
  struct Caller {
    std::uint32_t token = 0;
    std::uint32_t part = 0;
  };
  struct JobState {
    std::unordered_map<sim::NodeId, std::uint32_t> parts;
    std::size_t unfinished_parts = 0;
    std::vector<Caller> callers;  // This list and the next have each member's latest call.
    std::vector<Time> call_times;
    std::vector<std::size_t> callers_in;  // By group, of the call that has not begun.
    std::vector<Release> step_ends;
    Release latest;  // What released its latest call.
  };

  [[nodiscard]] std::uint32_t job() const { return parts_[part_].job; }

  void add_job(std::uint32_t id) {
    const sim::Job& job = *operations_.subnet().jobs[id];
    JobState& state = jobs_[id];
    state.unfinished_parts = job.servers().size();
    timeline_.jobs[id].is_finished = job.servers().empty();
    if (const traffic::ProgramJob* program = operations_.jobs()[id].program) {
      state.callers.resize(program->plan().members.size());
      state.call_times.resize(state.callers.size());
      state.callers_in.resize(program->program().groups.size());
    }
    if (const std::optional<Time> start = job.start_of_only_step()) {
      timeline_.jobs[id].steps.push_back({.times = {.start = *start, .collective_start = *start}});
    }
    for (const sim::NodeId server : job.servers()) {
      post({}, {{.kind = kStart}, part_on(id, server)});
    }
  }

  std::uint32_t part_on(std::uint32_t job, sim::NodeId server) {
    const auto [entry, is_new] = jobs_[job].parts.try_emplace(server, parts_.size());
    if (is_new) {
      const traffic::ProgramJob* program = operations_.jobs()[job].program;
      parts_.push_back({program != nullptr ? program->make_part(server, *this)
                                           : operations_.subnet().jobs[job]->make_part(server),
                        job, server});
    }
    return entry->second;
  }

  void post(Time time, const Event& event) { events_.push(std::min(time, kEndOfTime), event); }

  void handle(const Event& event) {
    part_ = event.part;
    released_by_ = event.released_by;
    sim::JobPart& part = *parts_[part_].state;
    switch (event.signal.kind) {
      case kStart:
        return part.on_start(*this);
      case kReceived:
        return part.on_received(*this, event.signal.subject);
      case kAcknowledged:
        return part.on_acknowledged(*this, event.signal.subject);
      default:
        return part.on_signal(*this, event.signal);
    }
  }

  void on_done(OperationId id, std::span<const traffic::Rank> places, Time time, Release release) {
    const Operation& operation = operations_[id];
    for (const traffic::Rank place : places) {
      if (operation.is_write()) {
        const sim::NodeId server =
            operations_.subnet().network.server_of(operations_.gpu_of(operation, place));
        const sim::Signal signal{place == 0 ? kAcknowledged : kReceived, operation.connection};
        post(time, {signal, part_on(operation.job, server), release});
      } else {
        const auto [token, part] = jobs_[operation.job].callers[operation.first_member + place];
        post(time, {end_of(operation.first_member + place, token), part, release});
      }
    }
  }

  Timeline cut_short(Time time) {
    runner_.cut_short(time);
    timeline_.end = time;
    timeline_.is_cut_short = true;
    return close();
  }

  Timeline close() {
    for (const Part& part : parts_) part.state->add_to(timeline_.jobs[part.job].totals);
    for (std::uint32_t job = 0; job < jobs_.size(); ++job) {
      Timeline::Job& record = timeline_.jobs[job];
      if (operations_.jobs()[job].flows != nullptr) {
        record.paths.push_back(path_of_flows(timeline_, operations_, job));
      }
      if (operations_.jobs()[job].program == nullptr) continue;
      for (sim::StepRecord step : record.steps) {
        const bool is_finished = step.times.finish != kNotReached;
        if (!is_finished) step.times.finish = timeline_.end;
        const Release last = is_finished ? jobs_[job].step_ends[step.step] : jobs_[job].latest;
        record.paths.push_back({.step = step.step,
                                .length = step.times.finish - step.times.start,
                                .legs = trace_back(timeline_, last, step.times)});
      }
    }
    return std::move(timeline_);
  }

  Operations& operations_;
  Timeline timeline_;
  TransferRunner runner_;
  std::vector<JobState> jobs_;
  std::vector<Part> parts_;
  sim::EventQueue<Event> events_;
  Time now_;
  // The part whose handler is running, and what released that.
  std::uint32_t part_ = 0;
  Release released_by_;
  double begun_ = 0;
  double all_transfers_ = 0;
};

}  // namespace

Timeline fast_forward(const TransferModel& model, const Corrections& corrections,
                      const Stalls& stalls, const FastForwardLimits& limits) {
  return FastForward{model, corrections, stalls}.run(limits);
}

}  // namespace fabricsim::scenarios::sampling
