// One network while it runs. It has its own model and executor, so the features that it needs cost
// the run's other networks nothing. It merges the snapshots of its clusters.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sim/model/cluster.h"

namespace fabricsim::sim {

class RunningNetwork {
 public:
  // `subnet` and `team` must outlive it, as must `start` unless that is null for a cold start.
  RunningNetwork(const Subnet& subnet, const RunOptions& options, const WarmState* start,
                 WindowPlan plan, ThreadTeam& team);
  RunningNetwork(const RunningNetwork&) = delete;  // Its units point to its blueprint.
  RunningNetwork& operator=(const RunningNetwork&) = delete;

  [[nodiscard]] const Subnet& subnet() const { return blueprint_.subnet; }
  [[nodiscard]] bool is_plain() const { return is_plain_; }
  [[nodiscard]] Executor& executor() const { return *machinery_.executor; }

  // The rest may be called only between windows. See Cluster for what each returns.
  void read_ports(Time now, std::span<PortCounters> readings);
  std::vector<Incident> take_incidents();
  void take_logs(const std::function<void(NodeId, const ServerLog&)>& read);
  [[nodiscard]] Bytes bytes_arrived() const;
  [[nodiscard]] std::vector<ConnectionProgress> read_connections();
  // If alarms and failures are all that is left, returns when the last frame or reply arrived or
  // was lost.
  [[nodiscard]] std::optional<Time> at_rest_since() const;
  [[nodiscard]] WarmState warm_state() const;
  // The lists of the result are sorted, and name each queue pair at most once.
  [[nodiscard]] FinalState final_state() const;

 private:
  Blueprint blueprint_;
  bool is_plain_;
  Machinery machinery_;
};

}  // namespace fabricsim::sim
