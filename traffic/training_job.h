// A job that alternates compute and an AllReduce, with a barrier after each step.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/job.h"
#include "traffic/ring_allreduce.h"

namespace fabricsim::traffic {

struct TrainingConfig {
  std::string name;
  Grouping grouping = Grouping::all;
  Bytes size;  // Per group.
  std::int64_t steps = 1;
  Time start;
  Time compute;
  Time jitter;  // Each rank computes for up to this much longer, drawn anew each step.
  std::int64_t straggler_rank = 0;
  Time straggler_delay;
  Time barrier_latency;  // From the last rank's finish to the next step.
  NcclConfig nccl;
};

class TrainingJob final : public sim::Job {
 public:
  // `members` are in rank order. `number` tells the job's random draws from other jobs'.
  TrainingJob(TrainingConfig config, std::span<const Member> members, std::uint64_t seed,
              std::uint64_t number);

  [[nodiscard]] const std::string& name() const override { return config_.name; }
  [[nodiscard]] std::span<const sim::NodeId> servers() const override { return servers_; }
  [[nodiscard]] std::span<const sim::Connection> connections() const override {
    return collective_.connections();
  }
  // Servers report to the first one, which releases them: half of the barrier's latency each way.
  [[nodiscard]] Time signal_latency() const override { return config_.barrier_latency / 2; }
  [[nodiscard]] double total_bytes() const override {
    return collective_.total_bytes() * static_cast<double>(config_.steps);
  }

  void on_start(sim::Host& host) override;
  void on_signal(sim::Host& host, const sim::Signal& signal) override;
  void on_received(sim::Host& host, sim::ConnectionId connection) override {
    collective_.on_received(host, connection);
  }
  void on_clear_to_send(sim::Host& host, sim::ConnectionId connection) override {
    collective_.on_clear_to_send(host, connection);
  }

  [[nodiscard]] bool finished() const override;
  [[nodiscard]] std::span<const sim::StepTimes> steps() const override { return steps_; }

  [[nodiscard]] const TrainingConfig& config() const { return config_; }
  [[nodiscard]] std::span<const Group> groups() const { return groups_; }

 private:
  struct ServerState {
    Member member;
    std::int64_t first_rank = 0;
    std::int64_t step = -1;
    Time first_rank_ready{};
    std::size_t unfinished = 0;  // Launches and workers.
  };

  void begin_step(sim::Host& host);
  [[nodiscard]] Time compute_time(std::int64_t rank, std::int64_t step) const;
  void launch(sim::Host& host, sim::NicId gpu);
  void finish_one(sim::Host& host);
  void reach_barrier(sim::Host& host, const sim::Signal& report);

  TrainingConfig config_;
  std::uint64_t seed_;
  std::uint64_t number_;
  std::vector<Group> groups_;
  RingAllReduce collective_;
  std::vector<sim::NodeId> servers_;
  std::unordered_map<sim::NodeId, ServerState> states_;

  // Written on the first server.
  std::vector<sim::StepTimes> steps_;
  std::size_t at_barrier_ = 0;
  Time earliest_start_ = kEndOfTime;
  Time latest_finish_;
};

}  // namespace fabricsim::traffic
