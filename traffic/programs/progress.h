// Tracks one rank's progress through its script. It knows which tasks may begin, and nothing of
// time or of networks.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "sim/base/ring_queue.h"
#include "traffic/programs/dependency_counts.h"
#include "traffic/programs/program.h"

namespace fabricsim::traffic {

// Matches messages with receives by sender and tag, oldest first, as MPI does.
class Mailbox {
 public:
  // Posts a receive. Returns true if a waiting message completes it at once.
  bool post(TaskId task, const Receive& receive);
  // Delivers a message. Returns the posted receive that it completes, if there is one.
  std::optional<TaskId> deliver(Rank from, std::int64_t tag);
  [[nodiscard]] std::optional<TaskId> any_waiting_receive() const;

 private:
  using Envelope = std::pair<Rank, std::int64_t>;
  struct Posted {
    std::uint64_t sequence;
    TaskId task;
  };

  // Returns the four envelopes, with and without wildcards, that match this message's.
  static std::array<Envelope, 4> matches_of(Envelope message);

  // The posted receives. Those with the same envelope stay in the order of their posting.
  std::multimap<Envelope, Posted> receives_;
  // The messages that no receive has taken yet. Each is stored four times, keyed by a matching
  // envelope and its sequence number. The value is its own envelope.
  std::map<std::pair<Envelope, std::uint64_t>, Envelope> messages_;
  std::uint64_t next_sequence_ = 0;
};

// Its memory grows with the tasks that are ready or running, and not with the script's length.
class Progress {
 public:
  // With `skips_wildcard_receives`, a wildcard receive completes at once, without a message.
  explicit Progress(const Script& script, bool skips_wildcard_receives = false)
      : script_{&script}, skips_wildcard_receives_{skips_wildcard_receives} {}

  void restart();
  // Returns the next compute, collective or send that can begin, if any. The caller carries it out,
  // and then calls finish(). Receives are handled internally.
  std::optional<TaskId> begin_next();
  void finish(TaskId task);
  void deliver(Rank from, std::int64_t tag);

  [[nodiscard]] bool done() const { return unfinished_ == 0; }
  [[nodiscard]] std::optional<TaskId> any_waiting_receive() const {
    return mailbox_.any_waiting_receive();
  }

 private:
  void make_ready(TaskId task);
  void follow_edges(TaskId task, bool on_start);

  const Script* script_;
  bool skips_wildcard_receives_;
  std::size_t unfinished_ = 0;
  sim::RingQueue<TaskId> ready_;
  DependencyCounts edges_followed_;
  // The ready computes of each stream. The first in a queue is running.
  std::map<std::uint32_t, sim::RingQueue<TaskId>> streams_;
  Mailbox mailbox_;
};

}  // namespace fabricsim::traffic
