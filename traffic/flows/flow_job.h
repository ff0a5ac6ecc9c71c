// Runs a set of flows, each on a connection of its own.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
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

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::span<const sim::NodeId> servers() const override { return servers_; }
  [[nodiscard]] std::span<const sim::Connection> connections() const override {
    return connections_;
  }
  [[nodiscard]] Time signal_latency() const override { return signal_latency_; }
  [[nodiscard]] double total_bytes() const override { return volume_.through_nics; }
  [[nodiscard]] std::unique_ptr<sim::JobPart> make_part(sim::NodeId server) const override;
  [[nodiscard]] Structure structure() const override {
    return set_.triggers.empty() ? Structure::independent_flows : Structure::chained_flows;
  }
  // The step lasts from the first flow's start until the last flow's last ACK is back.
  [[nodiscard]] std::optional<Time> start_of_only_step() const override {
    return name_ == kPlainName ? std::nullopt : std::optional{first_start_};
  }

  [[nodiscard]] const Volume& volume() const { return volume_; }
  [[nodiscard]] std::span<const Flow> flows() const { return set_.flows; }

 private:
  class Part;

  // The flows that one server sends.
  struct Sender {
    std::vector<sim::ConnectionId> timed;  // Those that no trigger starts.
    std::int64_t flows = 0;
  };

  // A trigger's firings are counted on the server of its first flow.
  [[nodiscard]] sim::NodeId home_of(TriggerId trigger) const {
    return server_of_[set_.triggers[trigger].flows.front()];
  }
  [[nodiscard]] bool starts_flows(TriggerId trigger) const {
    return trigger != kNoTrigger && !set_.triggers[trigger].flows.empty();
  }

  std::string name_;
  FlowSet set_;
  Time signal_latency_ = kEndOfTime;
  Time first_start_ = kEndOfTime;
  Volume volume_;
  std::vector<sim::Connection> connections_;
  std::vector<sim::NodeId> server_of_;  // The server that sends each flow.
  std::vector<sim::NodeId> servers_;
  std::unordered_map<sim::NodeId, Sender> senders_;
};

}  // namespace fabricsim::traffic
