// Runs a job's collectives. Each group keeps its connections from one call to the next.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sim/api/job.h"
#include "traffic/collectives/gpu.h"
#include "traffic/collectives/planner.h"

namespace fabricsim::traffic {

// Sent messages that were not empty.
struct MessageCount {
  std::int64_t messages = 0;
  Bytes payload;

  void add(Bytes size) {
    messages += size > Bytes{} ? 1 : 0;
    payload += size;
  }
};

class Communicators {
 public:
  // Signals of this kind and above go to on_signal().
  static constexpr std::uint32_t kFirstSignalKind = 16;

  // One rank's part in one group. A group's members have consecutive numbers, as have groups.
  using MemberId = std::uint32_t;

  explicit Communicators(Method method) : planner_{std::move(method)} {}

  [[nodiscard]] const Method& method() const { return planner_.method(); }

  // Before the run. The first returns the group's first member, and the second throws Unfit.
  MemberId add_group(std::span<const Gpu> gpus);
  const CallPlan& prepare(MemberId member, const Request& request);
  [[nodiscard]] std::vector<sim::Connection> take_connections() { return std::move(connections_); }

  // The request must be prepared, and the member's last call finished.
  void call(sim::Host& host, MemberId member, const Request& request);
  void on_received(sim::Host& host, sim::ConnectionId connection);
  void on_clear_to_send(sim::Host& host, sim::ConnectionId connection);
  // Returns the member whose call has thereby finished, if any.
  std::optional<MemberId> on_signal(sim::Host& host, const sim::Signal& signal);

  [[nodiscard]] Time launch_latency(const CallPlan& plan) const {
    return planner_.method().nccl.latencies_of(plan.call.protocol).launch;
  }
  [[nodiscard]] const MessageCount& sent_by(MemberId member) const { return members_[member].sent; }

 private:
  // A channel as one group runs it.
  struct Instance {
    const Channel* channel = nullptr;
    sim::ConnectionId first_connection = 0;
    std::uint32_t first_worker = 0;
  };
  struct Prepared {
    const CallPlan* plan = nullptr;
    std::vector<std::uint32_t> instances;
  };
  struct Group {
    const Shape* shape = nullptr;
    std::vector<sim::NicId> nics;
    MemberId first_member = 0;
    std::map<const Channel*, std::uint32_t> instance_of{};
    std::map<Request, Prepared> prepared{};
  };
  struct Member {
    std::uint32_t group = 0;
    const Prepared* current = nullptr;
    std::size_t unfinished = 0;  // Workers.
    MessageCount sent{};
  };
  // A place in a worker's script.
  struct Cursor {
    std::int64_t index = 0;
    std::int64_t slice = 0;
    Step step;
  };
  struct Worker {
    std::uint32_t instance = 0;
    MemberId member = 0;
    const Call* call = nullptr;
    std::int64_t steps = 0;
    // A slice is invited by a clear-to-send, begins when its inputs are there and its outputs have
    // room, and is done when the GPU has copied it and the slice latency has passed.
    Cursor invited{};
    Cursor begun{};
    Cursor done{};
    Time copying_until{};
  };
  struct LinkState {
    std::uint32_t instance = 0;
    std::int32_t slots_open = 0;      // Written at the sender.
    std::int32_t slices_waiting = 0;  // Written at the receiver.
  };

  std::uint32_t add_instance(const Group& group, const Channel& channel);
  [[nodiscard]] const Channel::Worker& layout_of(std::uint32_t worker) const;

  // True if the member has nothing to do.
  bool launch(sim::Host& host, MemberId id);
  void move_to_step(std::uint32_t id, Cursor& cursor, std::int64_t index) const;
  void move_on(std::uint32_t id, Cursor& cursor) const;
  void invite_slice(sim::Host& host, std::uint32_t id);
  bool take_turn(std::uint32_t id);
  void begin_slices(sim::Host& host, std::uint32_t id);
  // True if it was the worker's last.
  bool finish_slice(sim::Host& host, std::uint32_t id);

  Planner planner_;
  std::vector<sim::Connection> connections_;
  std::vector<Group> groups_;
  std::vector<Member> members_;
  std::vector<Instance> instances_;
  std::vector<Worker> workers_;
  std::vector<LinkState> links_;  // By connection.
};

}  // namespace fabricsim::traffic
