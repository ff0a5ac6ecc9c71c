// All servers and switches of a run, as seen between windows. cluster_of.h has the units
// themselves.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/api/results.h"
#include "sim/engine/executor.h"
#include "sim/engine/range_work.h"
#include "sim/engine/window_plan.h"
#include "sim/model/endpoints.h"
#include "sim/model/node_setup.h"
#include "sim/model/stall.h"

namespace fabricsim::sim {

class Cluster {
 public:
  virtual ~Cluster() = default;

  [[nodiscard]] const Lookahead& lookahead() const { return lookahead_; }
  [[nodiscard]] std::size_t port_count() const { return port_count_; }
  // One for each subnet, whose nodes are the units from `first_unit` on.
  [[nodiscard]] const std::deque<Endpoints>& parts() const { return parts_; }
  [[nodiscard]] Endpoints& part(std::size_t index) { return parts_[index]; }

  // When the last ACK came back, or kNotReached if something is still under way or lost.
  [[nodiscard]] Time finish_of(std::size_t part, ConnectionId connection) const;

  // The executor holds the start of every job, and every failure.
  virtual std::unique_ptr<Executor> start(Execution execution, WindowPlan plan) = 0;

  // For work between windows. start() gives it the executor's threads.
  ShareOut share_out = on_this_thread;

  // Every port of every unit, in order. Queue peaks are those since the last call.
  virtual void read_ports(Time now, std::vector<PortCounters>& counters) = 0;
  // Those since the last call.
  virtual std::vector<Incident> take_incidents(std::size_t part) = 0;
  // Payload that has reached its destination, by either medium.
  [[nodiscard]] virtual Bytes bytes_arrived() const = 0;
  // But for the sums over ports.
  [[nodiscard]] virtual Totals totals() const = 0;
  // If alarms and failures are all that is left: when the last frame or reply arrived or was lost.
  [[nodiscard]] virtual std::optional<Time> at_rest_since() const = 0;
  [[nodiscard]] virtual Stall stall(std::size_t part) const = 0;
  [[nodiscard]] virtual WarmState warm_state(std::size_t part) const = 0;
  [[nodiscard]] virtual bool is_plain() const = 0;

 protected:
  // Returns how to build its nodes.
  std::vector<NodeSetup> add_part(const Subnet& subnet, std::uint64_t seed);
  Endpoints& last_part() { return parts_.back(); }

 private:
  [[nodiscard]] virtual Time queue_pair_finish(std::size_t part, QueuePairId id) const = 0;
  void add_lookahead(const Subnet& subnet, UnitId first_unit);

  std::deque<Endpoints> parts_;  // Servers point into their part, so it must not move.
  Lookahead lookahead_;
  std::size_t port_count_ = 0;
};

// With the leanest model that has all that the subnets use. They must outlive it.
std::unique_ptr<Cluster> make_cluster(std::span<const Subnet> subnets, std::uint64_t seed);

// Each is in a file of its own, as each takes long to compile.
std::unique_ptr<Cluster> make_plain_cluster(std::span<const Subnet> subnets, std::uint64_t seed);
std::unique_ptr<Cluster> make_full_cluster(std::span<const Subnet> subnets, std::uint64_t seed);

}  // namespace fabricsim::sim
