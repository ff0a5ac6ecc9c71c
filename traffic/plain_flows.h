// RDMA writes between NICs, each of one message at a set time, with no window.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/job.h"

namespace fabricsim::traffic {

struct Flow {
  sim::NicId source = 0;
  sim::NicId destination = 0;
  Bytes size;
  Time start;
  sim::Priority priority = 0;
};

class PlainFlows final : public sim::Job {
 public:
  // What results call this job.
  static constexpr std::string_view kName = "flows";

  PlainFlows(std::vector<Flow> flows, std::span<const sim::Nic> nics);

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::span<const sim::NodeId> servers() const override { return servers_; }
  [[nodiscard]] std::span<const sim::Connection> connections() const override {
    return connections_;
  }
  [[nodiscard]] double total_bytes() const override { return total_bytes_; }

  void on_start(sim::Host& host) override;
  void on_signal(sim::Host& host, const sim::Signal& signal) override;

  [[nodiscard]] bool finished() const override;
  [[nodiscard]] bool will_send_more(sim::ConnectionId flow) const override {
    return started_[flow] == 0;
  }

 private:
  std::string name_{kName};
  std::vector<Flow> flows_;
  std::vector<sim::Connection> connections_;
  std::vector<sim::NodeId> servers_;
  std::unordered_map<sim::NodeId, std::vector<sim::ConnectionId>> flows_from_;
  std::vector<std::uint8_t> started_;  // Not bits: each server writes its own.
  double total_bytes_ = 0;
};

}  // namespace fabricsim::traffic
