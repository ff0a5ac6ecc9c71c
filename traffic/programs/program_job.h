// A job whose ranks run a program in each step, with a barrier after it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "traffic/collectives/communicators.h"
#include "traffic/programs/pace.h"
#include "traffic/programs/progress.h"

namespace fabricsim::traffic {

// The communication of one kind of group in one step, as the mean over all ranks of the job.
struct KindTotals {
  std::string kind;
  double calls = 0;
  double bytes = 0;  // The sum of the calls' sizes.
  Time time{};       // From each call until its end, waiting for other ranks included.
};

class ProgramJob final : public sim::Job {
 public:
  // `gpus` are by rank, and those of a server are consecutive. No message reaches another server
  // sooner than `least_latency`. Throws Unfit.
  ProgramJob(std::string name, std::shared_ptr<const Program> program, std::vector<Gpu> gpus,
             const Pace& pace, const Method& method, Time least_latency);

  // The same job, before its start, with this many steps.
  [[nodiscard]] std::unique_ptr<ProgramJob> again(std::int64_t steps) const;

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::span<const sim::NodeId> servers() const override { return servers_; }
  [[nodiscard]] std::span<const sim::Connection> connections() const override {
    return connections_;
  }
  [[nodiscard]] Time signal_latency() const override { return signal_latency_; }
  [[nodiscard]] double total_bytes() const override {
    return (volume_.through_nics + volume_.through_scale_up) * static_cast<double>(pace_.steps);
  }

  void on_start(sim::Host& host) override;
  void on_signal(sim::Host& host, const sim::Signal& signal) override;
  void on_received(sim::Host& host, sim::ConnectionId connection) override;
  void on_clear_to_send(sim::Host& host, sim::ConnectionId connection) override {
    collectives_.on_clear_to_send(host, connection);
  }
  void on_acknowledged(sim::Host& host, sim::ConnectionId connection) override;

  [[nodiscard]] bool finished() const override;
  [[nodiscard]] std::string awaited() const override;
  [[nodiscard]] std::span<const sim::StepTimes> steps() const override { return steps_; }
  [[nodiscard]] Time least_step_time() const override;
  [[nodiscard]] std::int64_t rank_on(sim::NicId gpu) const override;

  [[nodiscard]] const Program& program() const { return *program_; }
  [[nodiscard]] const Pace& pace() const { return pace_; }
  [[nodiscard]] bool has_sends() const { return !pipes_.empty(); }
  // For how long each step sends nothing at first. Unset if steps may differ: by jitter, or by
  // sends, which can wait in a mailbox for a later step.
  [[nodiscard]] std::optional<Time> quiet_start() const;
  // Of one step.
  [[nodiscard]] const Volume& volume() const { return volume_; }
  // Each distinct call, with the ranks of its group.
  [[nodiscard]] const std::vector<std::pair<const CallPlan*, Rank>>& plans() const {
    return plans_;
  }
  [[nodiscard]] MessageCount sent() const;
  // Their times hold once the job has finished.
  [[nodiscard]] std::vector<KindTotals> kinds() const;

 private:
  struct ServerState {
    Rank first_rank = 0;
    Rank ranks = 0;
    std::int64_t step = -1;
    Time step_start{};
    Rank unfinished = 0;
    Time first_call{};  // Of this step, as is the last end of any communication.
    Time last_end{};
    std::vector<double> picoseconds_by_kind{};
    MessageCount sent{};  // By sends alone.
  };
  // The connection that carries one rank's sends to another.
  struct Pipe {
    Rank from = 0;
    Rank to = 0;
    sim::RingQueue<TaskId> unacknowledged{};  // Written at the sender.
    // A message's tag travels beside it, as a signal that is never later.
    sim::RingQueue<std::int64_t> tags{};
    std::int64_t arrived = 0;  // Messages that wait for their tags.
  };
  struct Membership {
    Rank rank = 0;
    std::uint32_t kind = 0;
    bool is_first = false;
    TaskId join = 0;  // The one under way.
  };

  std::uint32_t kind_called(const std::string& name);
  void prepare_collectives();
  void prepare_sends(sim::Priority priority);

  ServerState& state_of(const sim::Host& host) { return states_.at(host.server()); }
  void begin_step(sim::Host& host);
  void advance(sim::Host& host, Rank rank);
  void begin_join(sim::Host& host, Rank rank, TaskId task, const Join& join);
  void finish_join(sim::Host& host, const Membership& member);
  void begin_send(sim::Host& host, Rank rank, TaskId task, const Send& send);
  void empty_pipe(sim::Host& host, Pipe& pipe);
  void note_call(sim::Host& host, std::uint32_t kind, bool counts);
  void note_end(sim::Host& host, std::uint32_t kind, bool counts);
  void reach_barrier(sim::Host& host, const sim::Signal& report);

  std::string name_;
  std::shared_ptr<const Program> program_;
  std::vector<Gpu> gpus_;
  Pace pace_;
  Time least_latency_;
  Time signal_latency_;
  std::vector<sim::NodeId> servers_;
  Volume volume_;
  std::vector<std::pair<const CallPlan*, Rank>> plans_;
  std::vector<KindTotals> kinds_;

  Communicators collectives_;
  std::vector<Communicators::MemberId> first_member_;  // By group.
  std::vector<Membership> members_;
  // The collectives' come first, and then one for each pipe.
  std::vector<sim::Connection> connections_;
  sim::ConnectionId first_pipe_ = 0;
  std::uint32_t pipe_kind_ = 0;
  std::vector<Pipe> pipes_;
  std::map<std::pair<Rank, Rank>, std::uint32_t> pipe_between_;

  std::unordered_map<sim::NodeId, ServerState> states_;
  std::vector<Progress> progress_;     // By rank.
  std::vector<std::uint8_t> running_;  // Likewise. Not bits: each server writes its own.

  // Written on the first server.
  std::vector<sim::StepTimes> steps_;
  std::size_t at_barrier_ = 0;
  Time earliest_call_ = kEndOfTime;
  Time latest_end_;
};

}  // namespace fabricsim::traffic
