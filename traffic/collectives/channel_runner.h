// Runs the collectives of one job on one server: it takes each worker through its steps, slice by
// slice, within the room that NCCL's buffers give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "traffic/collectives/communicators.h"

namespace fabricsim::traffic {

class ChannelRunner {
 public:
  using MemberId = Communicators::MemberId;

  // Signals of this kind and above go to on_signal().
  static constexpr std::uint32_t kFirstSignalKind = 16;

  // A call that has ended. `token` is what call() was given.
  struct FinishedCall {
    MemberId member = 0;
    std::uint32_t token = 0;
  };

  // `plan` must outlive it.
  ChannelRunner(const Communicators& plan, sim::NodeId server);

  // Begins a call. The member must be on this server, and its last call must have ended.
  void call(sim::Host& host, MemberId member, const Request& request, std::uint32_t token) {
    call(host, member, plan_.prepared(member, request), token);
  }
  // `prepared` must last until the call has ended.
  void call(sim::Host& host, MemberId member, const Communicators::Prepared& prepared,
            std::uint32_t token);
  void on_received(sim::Host& host, sim::ConnectionId connection);
  void on_clear_to_send(sim::Host& host, sim::ConnectionId connection);
  // Returns the call that ends with this signal, if any.
  std::optional<FinishedCall> on_signal(sim::Host& host, const sim::Signal& signal);

  [[nodiscard]] const sim::MessageCount& sent() const { return sent_; }

 private:
  using Slot = Communicators::Slot;

  struct Member {
    FinishedCall current;
    const Communicators::Prepared* prepared = nullptr;
    std::size_t unfinished_workers = 0;
  };

  // A place in a worker's steps.
  struct Cursor {
    std::int64_t index = 0;
    std::int64_t slice = 0;
    Step step;
  };

  // Everything here is set when a call is launched.
  struct Worker {
    const Communicators::Instance* instance = nullptr;
    const Channel::Worker* layout = nullptr;
    const Call* call = nullptr;
    std::uint32_t in_channel = 0;
    Slot member = 0;
    Slot first_counter = 0;
    std::int64_t steps = 0;
    // A slice is invited by a clear-to-send. It begins when its inputs are there and its outputs
    // have room. It is done when the GPU has copied it and the slice latency has passed.
    Cursor invited{};
    Cursor begun{};
    Cursor done{};
    Time busy_until{};  // Kept by the worker that stands for a thread block.
  };

  // Returns another worker of the same rank and channel.
  Worker& fellow(const Worker& worker, std::uint32_t in_channel) {
    return workers_[plan_.worker(*worker.instance, in_channel).slot];
  }

  void launch(sim::Host& host, Slot member_slot);
  static void move_to_step(const Worker& worker, Cursor& cursor, std::int64_t index);
  static void move_on(const Worker& worker, Cursor& cursor);
  static void invite_slice(sim::Host& host, Worker& worker);
  bool is_kept_waiting(const Worker& worker);
  bool take_inputs_and_room(const Worker& worker);
  Time copy_slice(Time now, const Worker& worker);
  void begin_slices(sim::Host& host, Worker& worker);
  void finish_slice(sim::Host& host, Worker& worker);

  const Communicators& plan_;
  const NcclConfig& nccl_;
  std::vector<Member> members_;  // These three lists are by Slot.
  std::vector<Worker> workers_;
  // For an input, the slices that have arrived and wait. For an output, the clear-to-sends not yet
  // used.
  std::vector<std::int32_t> counters_;
  sim::MessageCount sent_;
};

}  // namespace fabricsim::traffic
