// The immutable plan of a job's collectives: its groups, and the channels, workers and connections
// of each. A group keeps its connections from one call to the next. channel_runner.h runs the plan.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "sim/api/job.h"
#include "traffic/collectives/gpu.h"
#include "traffic/collectives/planner.h"

namespace fabricsim::traffic {

class Communicators {
 public:
  // One rank's part in one group. The members of a group have consecutive numbers.
  using MemberId = std::uint32_t;
  // The position of some state in the arrays of the server that owns it.
  using Slot = std::uint32_t;

  // A channel as one group runs it.
  struct Instance {
    const Channel* channel = nullptr;
    sim::ConnectionId first_connection = 0;
    std::uint32_t first_worker = 0;
    // If it has aggregation nodes, its calls in one step, in their order.
    std::vector<const Call*> calls{};
  };

  // One request of one group.
  struct Prepared {
    const CallPlan* plan = nullptr;
    std::vector<std::uint32_t> instances;
    Time ideal{};  // That of the plan, or for a misplaced group that within one scale-up domain.
  };

  struct Member {
    std::uint32_t group = 0;
    Rank rank = 0;  // Within the group.
    Slot slot = 0;
  };

  // A worker has one counter for each of its inputs, and after those one for each of its outputs.
  struct Worker {
    Slot slot = 0;
    Slot first_counter = 0;
  };

  // The worker at one end of a connection, and its counter for that connection.
  struct LinkEnd {
    Slot worker = 0;
    Slot counter = 0;
  };

  struct Link {
    LinkEnd sender;
    LinkEnd receiver;
  };

  // A worker on an aggregation node.
  struct Aggregator {
    std::uint32_t instance = 0;
    std::uint32_t in_channel = 0;
  };

  // How many slots of each kind one server has.
  struct SlotCounts {
    Slot members = 0;
    Slot workers = 0;
    Slot counters = 0;
  };

  explicit Communicators(Method method) : planner_{std::move(method)} {}

  // These three build the plan. add_group() returns the group's first member. It may use SHARP if
  // `find_trees` is set. prepare() is called for each of a group's calls in turn. Both throw
  // JobError.
  MemberId add_group(std::span<const Gpu> gpus, const TreeFinder& find_trees,
                     bool fits_one_domain = false);
  const CallPlan& prepare(MemberId member, const Request& request);
  // These two build the plan of a sample, from a group of `other` and calls that `other` has
  // planned or that are shortened from those. `other` and `plan` must outlive this plan.
  MemberId copy_group(const Communicators& other, MemberId member);
  Prepared prepare(MemberId member, const CallPlan& plan);
  [[nodiscard]] std::vector<sim::Connection> take_connections() { return std::move(connections_); }

  [[nodiscard]] const Method& method() const { return planner_.method(); }
  [[nodiscard]] const Member& member(MemberId id) const { return members_[id]; }
  [[nodiscard]] const Prepared& prepared(MemberId id, const Request& request) const {
    return groups_[members_[id].group].prepared.at(request);
  }
  [[nodiscard]] const Instance& instance(std::uint32_t id) const { return instances_[id]; }
  [[nodiscard]] const Worker& worker(const Instance& instance, std::uint32_t in_channel) const {
    return workers_[instance.first_worker + in_channel];
  }
  [[nodiscard]] const Link& link(sim::ConnectionId id) const { return links_[id]; }
  [[nodiscard]] SlotCounts slots_on(sim::NodeId server) const {
    return slot_counts_.contains(server) ? slot_counts_.at(server) : SlotCounts{};
  }

  [[nodiscard]] bool has_aggregators(sim::NodeId server) const {
    return aggregators_.contains(server);
  }
  // Returns the workers of an aggregation node, by slot.
  [[nodiscard]] std::span<const Aggregator> aggregators_on(sim::NodeId server) const {
    return aggregators_.at(server);
  }
  [[nodiscard]] Time launch_latency(const CallPlan& plan) const {
    return method().nccl.latencies_of(plan.call.protocol).launch;
  }

 private:
  struct Group {
    const Shape* shape = nullptr;
    const Shape* in_one_domain = nullptr;  // Set if it would fit in one, and spans several.
    std::vector<Gpu> gpus;                 // By rank, and then the aggregation nodes.
    std::map<const Channel*, std::uint32_t> instance_of{};
    std::map<Request, Prepared> prepared{};
  };

  MemberId add_members(std::span<const Gpu> gpus);
  Prepared instantiate(Group& group, const CallPlan& plan);
  Time ideal_of(const Group& group, const CallPlan& plan);
  void note_call(const Prepared& prepared);
  std::uint32_t add_instance(const Group& group, const Channel& channel);

  Planner planner_;
  std::vector<sim::Connection> connections_;
  std::vector<Group> groups_;
  std::vector<Member> members_;
  std::vector<Instance> instances_;
  std::vector<Worker> workers_;
  std::vector<Link> links_;  // By connection.
  std::map<sim::NodeId, SlotCounts> slot_counts_;
  std::map<sim::NodeId, std::vector<Aggregator>> aggregators_;
};

}  // namespace fabricsim::traffic
