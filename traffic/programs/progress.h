// One rank's way through its script. It knows what may begin, and nothing of time or of networks.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <unordered_map>

#include "sim/base/ring_queue.h"
#include "traffic/programs/program.h"

namespace fabricsim::traffic {

// Matches messages with receives, each in the order of its coming.
class Mailbox {
 public:
  // True if a message was waiting for it.
  bool post(TaskId task, const Receive& receive);
  // Returns the receive that was waiting for it, if any.
  std::optional<TaskId> deliver(Rank from, std::int64_t tag);
  [[nodiscard]] std::optional<TaskId> any_waiting_receive() const;

 private:
  using Envelope = std::pair<Rank, std::int64_t>;
  struct Posted {
    std::uint64_t sequence;
    TaskId task;
  };

  // What a receive may ask for, to be given a message that has this envelope.
  static std::array<Envelope, 4> matches_of(Envelope message);

  // Equal keys stay in the order of their insertion.
  std::multimap<Envelope, Posted> receives_;
  // Each waiting message stands under each of its matches and its turn, with its own envelope.
  std::map<std::pair<Envelope, std::uint64_t>, Envelope> messages_;
  std::uint64_t next_sequence_ = 0;
};

// Its memory follows the tasks that are ready or under way, and not the script's length.
class Progress {
 public:
  explicit Progress(const Script& script, bool skips_wildcard_receives = false)
      : script_{&script}, skips_wildcard_receives_{skips_wildcard_receives} {}

  void restart();
  // A compute, a join or a send that begins now. The caller carries it out, and then finishes it.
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
  std::unordered_map<TaskId, std::uint32_t> edges_followed_;  // To tasks that wait for more.
  std::map<std::uint32_t, sim::RingQueue<TaskId>> streams_;   // The first of each is running.
  Mailbox mailbox_;
};

}  // namespace fabricsim::traffic
