// Runs a set of flows, each on a connection of its own.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/api/job.h"
#include "traffic/flows/flow_set.h"
#include "traffic/volume.h"

namespace fabricsim::traffic {

class FlowJob final : public sim::Job {
 public:
  // What results call the scenario's own `flows`. Any other set counts as a job of one step.
  static constexpr std::string_view kPlainName = "flows";

  // A trigger takes `trigger_latency` to reach another server.
  FlowJob(std::string name, FlowSet set, std::span<const sim::Nic> nics, Time trigger_latency);

  // The same job, before its start. `nics` are those that it was made with.
  [[nodiscard]] std::unique_ptr<FlowJob> again(std::span<const sim::Nic> nics) const {
    return std::make_unique<FlowJob>(name_, set_, nics, signal_latency_);
  }

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::span<const sim::NodeId> servers() const override { return servers_; }
  [[nodiscard]] std::span<const sim::Connection> connections() const override {
    return connections_;
  }
  [[nodiscard]] Time signal_latency() const override { return signal_latency_; }
  [[nodiscard]] double total_bytes() const override { return volume_.through_nics; }

  void on_start(sim::Host& host) override;
  void on_signal(sim::Host& host, const sim::Signal& signal) override;
  void on_received(sim::Host& host, sim::ConnectionId flow) override {
    fire(host, set_.flows[flow].fires_when_received);
  }
  void on_acknowledged(sim::Host& host, sim::ConnectionId flow) override;

  [[nodiscard]] bool finished() const override;
  [[nodiscard]] bool will_send_more(sim::ConnectionId flow) const override {
    return started_[flow] == 0;
  }
  // From the first flow's start until the last one's last ACK is back.
  [[nodiscard]] std::span<const sim::StepTimes> steps() const override;
  [[nodiscard]] Structure structure() const override {
    return set_.triggers.empty() ? Structure::independent_flows : Structure::chained_flows;
  }

  [[nodiscard]] const Volume& volume() const { return volume_; }
  [[nodiscard]] std::span<const Flow> flows() const { return set_.flows; }

 private:
  struct Sender {
    std::vector<sim::ConnectionId> timed;
    std::int64_t unfinished = 0;
    Time last_finish;
  };

  [[nodiscard]] bool is_plain() const { return name_ == kPlainName; }
  [[nodiscard]] sim::NodeId home_of(TriggerId trigger) const {
    return server_of_[set_.triggers[trigger].flows.front()];
  }
  void fire(sim::Host& host, TriggerId trigger);
  void tell(sim::Host& host, sim::NodeId server, const sim::Signal& signal) const;

  std::string name_;
  FlowSet set_;
  Time signal_latency_ = kEndOfTime;
  Time first_start_ = kEndOfTime;
  Volume volume_;
  std::vector<sim::Connection> connections_;
  std::vector<sim::NodeId> server_of_;  // By flow: its source's.
  std::vector<sim::NodeId> servers_;
  std::unordered_map<sim::NodeId, Sender> senders_;
  std::vector<std::uint8_t> started_;  // Not bits: each server writes its own.
  std::vector<std::int64_t> firings_;  // By trigger, each counted on its first flow's server.
  mutable sim::StepTimes step_;
};

}  // namespace fabricsim::traffic
