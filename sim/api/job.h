// The boundary between traffic and the network. Calls across it are per message, never per packet.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/api/network.h"
#include "sim/base/units.h"

namespace fabricsim::sim {

// An ordered, one-way channel between two GPUs that lasts for the whole run.
struct Connection {
  enum class Medium : std::uint8_t {
    network,
    scale_up,
    // The scale-up switch sums what several GPUs send, and copies what one sends to several. So of
    // such a set of connections only one takes both GPUs' links, and the others one of the two.
    through_switch,
    into_switch,
    out_of_switch,
  };

  NicId source = 0;
  NicId destination = 0;
  Medium medium = Medium::network;
  // The NIC by which it enters the network: the source's own, or another in its scale-up domain.
  NicId exit = 0;
  Priority priority = 0;
  // Then several queue pairs can share its work only by splitting the message.
  bool carries_one_message = false;
  bool reports_acknowledged = false;  // See Job::on_acknowledged.
  // Then what its job sends to the same NIC is the algorithm's due, and no incast.
  bool serves_collective = false;
  bool belongs_to_nccl = false;  // And is no bare RDMA write, so that PXN may relay it.
};

// A job's note to itself. The job alone gives meaning to the fields.
struct Signal {
  std::uint32_t kind = 0;
  std::uint32_t subject = 0;
  std::int64_t first = 0;
  std::int64_t second = 0;
};

// What one server offers to the part of a job that runs on it.
class Host {
 public:
  virtual ~Host() = default;

  [[nodiscard]] virtual NodeId server() const = 0;
  [[nodiscard]] virtual Time now() const = 0;

  // On a connection's source: sends one message, which may be empty.
  // `flags` are what NCCL's protocol adds to the payload: they travel, and count as headers do.
  virtual void send(ConnectionId connection, Bytes payload, Bytes flags) = 0;
  // On a connection's destination: tells the source that there is room for one more message.
  virtual void clear_to_send(ConnectionId connection) = 0;
  // For another server, `delay` is at least the job's signal_latency().
  virtual void signal(NodeId server, Time delay, const Signal& signal) = 0;
  // A signal to this server, after `gpu` has computed for `duration`. A straggler's is longer than
  // the `usual` one.
  virtual void compute(NicId gpu, Time duration, Time usual, const Signal& signal) = 0;
  // One more of Job::steps() finishes now. Always on the same server.
  virtual void finish_step() = 0;
};

struct StepTimes {
  Time start;
  Time collective_start = kNotReached;
  Time collective_finish = kNotReached;
  Time finish = kNotReached;
};

// A handler touches only the state of its host's server: servers run in any order within a window.
class Job {
 public:
  virtual ~Job() = default;

  [[nodiscard]] virtual const std::string& name() const = 0;
  [[nodiscard]] virtual std::span<const NodeId> servers() const = 0;
  // A ConnectionId in a call to or from this job is an index into this list.
  [[nodiscard]] virtual std::span<const Connection> connections() const = 0;
  [[nodiscard]] virtual Time signal_latency() const { return kEndOfTime; }
  // The sum over all messages of the run, by which progress is measured.
  [[nodiscard]] virtual double total_bytes() const = 0;

  // Called at time zero on each of servers().
  virtual void on_start(Host& host) = 0;
  virtual void on_signal(Host& host, const Signal& signal) = 0;
  virtual void on_received(Host& /*host*/, ConnectionId /*connection*/) {}
  virtual void on_clear_to_send(Host& /*host*/, ConnectionId /*connection*/) {}
  // On the source of a connection that asks for it: the last ACK of one more message is back.
  virtual void on_acknowledged(Host& /*host*/, ConnectionId /*connection*/) {}

  // These are asked only while no handler runs.
  [[nodiscard]] virtual bool finished() const = 0;
  [[nodiscard]] virtual bool will_send_more(ConnectionId /*connection*/) const {
    return !finished();
  }
  // What an unfinished job waits for, if it can say more than its flows do.
  [[nodiscard]] virtual std::string awaited() const { return {}; }
  // The steps begun so far. Each starts when the one before it finishes.
  [[nodiscard]] virtual std::span<const StepTimes> steps() const { return {}; }

  // For explaining its time.
  enum class Structure : std::uint8_t {
    steps,              // It calls Host::finish_step.
    chained_flows,      // One message on each connection, and some start others.
    independent_flows,  // Likewise, and each starts at a time of its own.
  };
  [[nodiscard]] virtual Structure structure() const { return Structure::steps; }
  // No fabric makes a step shorter.
  [[nodiscard]] virtual Time least_step_time() const { return {}; }
  // Of a GPU that it has passed to Host::compute.
  [[nodiscard]] virtual std::int64_t rank_on(NicId /*gpu*/) const { return 0; }
};

}  // namespace fabricsim::sim
