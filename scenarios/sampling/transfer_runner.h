// Takes transfers from start to finish without packets, and writes them into a timeline.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "scenarios/sampling/corrections.h"
#include "scenarios/sampling/timing.h"
#include "sim/base/ring_queue.h"

namespace fabricsim::scenarios::sampling {

// All that is known of how transfers behave.
struct TransferModel {
  Operations& operations;
  std::span<const Timing> timings;  // By family.
  double looks = 0;                 // See sim::LinkSharing.

  [[nodiscard]] const Timing& timing_of(OperationId id) const {
    return timings[operations[id].family];
  }
  // Returns the stream of a whole transfer, without corrections.
  [[nodiscard]] sim::Stream stream_of(OperationId id, std::size_t phase) const {
    return {.demands = operations.footprint(id, phase).demands,
            .alone_ps = timing_of(id).stream_of(operations[id]),
            .kind = operations[id].kind,
            .keeps_to_links = operations[id].is_write() && timing_of(id).is_extrapolated};
  }
};

class TransferRunner {
 public:
  // Called before or at the time at which some ranks of a transfer are done.
  using OnDone = std::function<void(OperationId, std::span<const traffic::Rank>, Time, Release)>;

  // All arguments but `on_done` must outlive it.
  TransferRunner(const TransferModel& model, const Corrections& corrections, const Stalls& stalls,
                 Timeline& timeline, OnDone on_done);

  // `calls` has the time at which each rank called, and is empty for a write.
  void begin(Time now, OperationId id, std::span<const Time> calls, Release released_by);
  // Returns kEndOfTime if nothing is under way, and no phase is to come.
  Time next_time();
  void step();
  [[nodiscard]] bool is_idle() const { return under_way_ == 0; }
  // Writes what has been done so far of the transfers that are under way.
  void cut_short(Time now);

 private:
  using Slot = sim::LinkSharing::Slot;
  using Choices = std::array<std::span<const Observation* const>, sim::kCrowdings>;

  struct OperationState {
    std::uint32_t occurrences = 0;
    // The observations that stand for it, without skew and with, and one more than their phase.
    std::array<Choices, 2> choices{};
    std::array<std::uint8_t, 2> known_for{};
  };
  struct Active {
    Transfer transfer;
    bool is_running = false;
    bool is_logged = false;
    std::uint32_t index = 0;  // In the timeline, if it is logged.
    std::uint32_t stage = 0;
    double work = 1;  // What was left when the phase began.
    std::array<const Observation*, sim::kCrowdings> chosen{};  // Those that it takes after.
  };

  sim::RingQueue<OperationId>& queue_of(const Operation& send);
  Transfer next_transfer(Time now, OperationId id, Release released_by);
  const Choices& choices_for(const Transfer& transfer);
  void start(Time now, Active active);
  // Ends the stream in a slot, and returns its transfer as far as it has come.
  Active stop(Time now, Slot slot);
  void finish(Time now, Slot slot);
  void change_phase(Time now);
  void log(const Active& active);
  [[nodiscard]] static Release release_of(const Active& active);
  [[nodiscard]] bool takes_turns(const Operation& operation) const;

  const TransferModel& model_;
  const Corrections& corrections_;
  const Stalls& stalls_;
  Timeline& timeline_;
  OnDone on_done_;
  sim::LinkSharing sharing_;
  std::span<const sim::Phase> phases_;
  std::uint8_t phase_ = 0;
  std::vector<OperationState> states_;  // By operation.
  std::vector<Active> active_;          // By slot.
  std::size_t under_way_ = 0;
  // A program's sends on one connection go one after another. The first of each queue is under way.
  std::unordered_map<sim::ConnectionId, sim::RingQueue<OperationId>> sends_;
};

}  // namespace fabricsim::scenarios::sampling
