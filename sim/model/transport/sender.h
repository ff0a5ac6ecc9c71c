// The sending end of a reliable queue pair: what to send next, and when (docs/model/transport.md).
// It does no I/O. Its NIC asks it for packets, and wakes it at its deadline.
#pragma once

#include <span>

#include "sim/api/config.h"
#include "sim/api/results.h"
#include "sim/api/warm_state.h"
#include "sim/model/nic/queue_pair.h"
#include "sim/model/transport/retry_timer.h"
#include "sim/model/transport/scoreboard.h"

namespace fabricsim::sim {

class Sender {
 public:
  // `config` must outlive it.
  Sender(const ModelConfig& config, const FullPacket& first_header, const PathFacts& path,
         RetryTimer timer);

  FullPacket header;  // The fields that all of its packets share.

  void post(MessagePart write) { unsent_.post(write); }

  // When to ask again, or at most `now` if a packet may go. kEndOfTime until something happens.
  Time ready_at(Time now);
  FullPacket next_packet(Time now, Totals& totals);

  // For an ACK or a NAK.
  void on_ack(Time now, const FullPacket& ack, std::span<const HopRecord> hops);
  void on_cnp(Time now);
  void prefetch_for(const FullPacket& ack) const { board_.prefetch_entry(ack.run_last); }

  [[nodiscard]] Time deadline() const { return std::min(timer_.deadline(), loss_deadline_); }
  void on_deadline(Time now, Totals& totals);

  // When the last ACK came back, or kNotReached if one is still to come.
  [[nodiscard]] Time finish() const;
  [[nodiscard]] std::int64_t messages_acknowledged() const {
    return board_.messages_acknowledged();
  }
  [[nodiscard]] const RetryTimer& timer() const { return timer_; }
  [[nodiscard]] std::int64_t rate_cuts() const;

  // Before the run: takes over the congestion control that an earlier run left.
  void resume(const WarmState::Control& control);
  [[nodiscard]] WarmState::Control warm_state() const {
    return {.scheme = control_, .clock_offset = clock_offset_, .last_feedback = last_feedback_};
  }

 private:
  void detect_losses(Time now);
  void declare_oldest_lost();
  void declare_all_lost();
  void run_timer_if_needed(Time now);

  const ModelConfig* config_;
  Segmenter unsent_;
  Scoreboard board_;
  CongestionControls::Any control_;
  Time clock_offset_;  // The control is told the run's time plus this.
  RetryTimer timer_;
  double line_rate_;
  bool acks_every_packet_;
  bool reordered_;  // By the routing, as a matter of course.
  bool probe_due_ = false;
  Time last_sent_;
  Bytes last_size_;  // On the wire.
  Time last_progress_;

  // When the latest packet known to have arrived was sent, and its round trip.
  Time newest_arrived_ = kNotReached;
  Time rtt_;
  Time loss_deadline_ = kEndOfTime;
  Time last_feedback_;
  std::int64_t earlier_rate_cuts_ = 0;  // Those of the runs before resume().
};

}  // namespace fabricsim::sim
