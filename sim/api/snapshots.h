// What servers and switches tell the outside between windows. Nothing else reads a unit's state.
// Each snapshot is plain data, and those of several units, or of several clusters, can be merged.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/api/config.h"
#include "sim/api/findings.h"
#include "sim/api/job.h"
#include "sim/api/results.h"
#include "sim/base/time_cover.h"

namespace fabricsim::sim {

// An event that a switch logs.
struct Incident {
  enum class Kind : std::uint8_t { pause, resume, drop };

  Time at;
  Kind kind;
  PortId port = 0;
  NodeId node = 0;
};

// The start or the end of a wait. Both have the same subject and number, and the same kind, except
// that the wait for an ACK starts with the data.
struct Mark {
  Time at;
  std::uint32_t subject = 0;  // A connection, or for an overrun a GPU.
  std::uint32_t number : 29;  // Counts the marks of this kind and subject, and wraps.
  WaitKind kind : 3;

  static Mark of(WaitKind kind, Time at, std::uint32_t subject, std::int64_t count) {
    Mark mark{};
    mark.at = at;
    mark.subject = subject;
    mark.number = count & ((1 << 29) - 1);
    mark.kind = kind;
    return mark;
  }
};

// Something that a job began, and why it could begin just then. A job acts only in the handler of
// the last thing that it waited for, so that thing released it.
struct Action {
  Mark start{};
  Mark released_by{};
  std::int64_t amount = 0;  // Bytes of data, or picoseconds of an overrun.
};

// What has happened on one server since its log was last taken. Each list is in order of time.
struct ServerLog {
  struct Step {
    std::uint32_t job = 0;
    std::uint32_t step = 0;
    StepTimes times;
    Mark released_by{};
  };
  struct Finish {
    std::uint32_t job = 0;
    Time at;
  };

  std::vector<Step> steps;       // The calls of Host::report_step.
  std::vector<Finish> finishes;  // The calls of Host::finish.
  // These two lists are kept only in a run that is to be explained.
  std::vector<Action> actions;
  std::vector<Mark> arrivals;  // The ends of the messages whose medium is the network.

  [[nodiscard]] bool empty() const {
    return actions.empty() && arrivals.empty() && steps.empty() && finishes.empty();
  }
  void clear() {
    steps.clear();
    finishes.clear();
    actions.clear();
    arrivals.clear();
  }
};

// How far one connection has come. Up to three servers each fill in their part.
struct ConnectionProgress {
  // From the source.
  Time start = kNotReached;
  Bytes posted;
  Bytes flags;
  std::int64_t messages_posted = 0;
  // From the relay: when the last ACK came back, or kNotReached if one is still to come.
  Time last_ack;
  // From the destination.
  std::int64_t messages_received = 0;
  Time last_received;

  // Takes from `other` what the named ends have filled in.
  void take_parts(const ConnectionProgress& other, bool source, bool relay, bool destination) {
    if (source) {
      start = other.start;
      posted = other.posted;
      flags = other.flags;
      messages_posted = other.messages_posted;
    }
    if (relay) last_ack = other.last_ack;
    if (destination) {
      messages_received = other.messages_received;
      last_received = other.last_received;
    }
  }

  // Returns when the last ACK came back, or kNotReached if something is still under way or lost.
  [[nodiscard]] Time finish() const {
    if (messages_posted == 0 || messages_received < messages_posted || last_ack == kNotReached) {
      return kNotReached;
    }
    return std::max(last_received, last_ack);
  }
};

// Summed over all units, this tells whether a network has come to rest.
struct Activity {
  std::int64_t pending = 0;  // Frames on wires, and whatever waits to be sent.
  Time last_end;             // When the last of those arrived or was lost.

  void on_sent() { ++pending; }
  void on_arrival(Time now) {
    --pending;
    last_end = now;
  }
  void on_end(Time time) { last_end = std::max(last_end, time); }
  void add(const Activity& other) {
    pending += other.pending;
    on_end(other.last_end);
  }
};

// A switch's queue that still has packets when the run ends.
struct WaitingQueue {
  Endpoint port;
  TrafficClass traffic_class = 0;
  bool held = false;              // By flow control.
  std::vector<PortId> ingresses;  // The ports by which its packets came in.
};

// One end of a queue pair that has given up.
struct RetriesExhausted {
  QueuePairId queue_pair = 0;
  bool is_receiver = false;
  Time time;
};

// What the units of one network add up when the run ends. The lists are in no particular order.
struct FinalState {
  Totals totals;  // Without those that are sums over ports.
  TimeCover timeout_waits;
  std::vector<JobTotals> jobs;
  std::vector<WaitingQueue> queues;
  std::vector<RetriesExhausted> retries_exhausted;
};

}  // namespace fabricsim::sim
