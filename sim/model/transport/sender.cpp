#include "sim/model/transport/sender.h"

#include <cmath>

namespace fabricsim::sim {
namespace {

// So that either end can tell a sequence number from one that has wrapped.
constexpr std::int64_t kMostUnacknowledged = (Label::kSequenceMask + 1) / 4;

}  // namespace

Sender::Sender(const ModelConfig& config, const FullPacket& first_header, const PathFacts& path,
               RetryTimer timer)
    : header{first_header},
      config_{&config},
      control_{config.congestion.make(path)},
      timer_{timer},
      line_rate_{path.line_rate.real()},
      acks_every_packet_{config.congestion.traits().acks_every_packet},
      reordered_{config.balancer.traits() == Reordering::constant} {}

Time Sender::ready_at(Time now) {
  if (probe_due_) return now;
  const bool has_new = unsent_.has_data() && board_.end() - board_.first() < kMostUnacknowledged;
  if (timer_.gave_up() || (!has_new && !board_.next_lost())) return kEndOfTime;
  // After a timeout one packet tries the path, and the rest wait for its ACK.
  if (timer_.retrying() && board_.in_flight() > Bytes{}) return kEndOfTime;

  const Allowance allowance =
      std::visit([&](auto& control) { return control.allowance(now + clock_offset_); }, control_);
  if (board_.in_flight().real() >= allowance.window_bytes) return kEndOfTime;
  if (allowance.bits_per_second >= line_rate_) return now;
  const double gap = last_size_.real() * 8 * kPicosecondsPerSecond / allowance.bits_per_second;
  return std::min(last_sent_ + Time{static_cast<std::int64_t>(std::ceil(gap))},
                  allowance.rises_at - clock_offset_);
}

FullPacket Sender::next_packet(Time now, Totals& totals) {
  const TransportConfig& transport = config_->transport;
  const bool probes = std::exchange(probe_due_, false);
  const std::optional<std::int64_t> lost = probes ? board_.first() : board_.next_lost();
  Scoreboard::Entry entry;
  if (lost) {
    entry = board_.at(*lost);
    ++totals.retransmissions;
  } else {
    const Segment cut = unsent_.cut(transport);
    entry.buffer_bytes = static_cast<std::uint16_t>(cut.size.count());
    entry.wants_ack = cut.label.wants_ack();
    entry.ends_message = cut.label.ends_message();
  }
  entry.sent_at = now;
  entry.wants_ack = entry.wants_ack || acks_every_packet_ || timer_.retrying() ||
                    (lost && config_->recovery.kind == Recovery::selective);
  const std::int64_t number = lost.value_or(board_.end());
  if (!probes) board_.on_sent(number, entry);
  run_timer_if_needed(now);

  FullPacket packet = header;
  packet.label = {PacketKind::data, number, entry.wants_ack, entry.ends_message};
  packet.buffer_bytes = entry.buffer_bytes;
  packet.sent_at = now;
  last_sent_ = now;
  last_size_ = packet.size() + transport.framing;
  totals.sent += packet.size() - transport.header;
  std::visit([&](auto& control) { control.on_sent(now + clock_offset_, packet.size()); }, control_);
  return packet;
}

void Sender::on_ack(Time now, const FullPacket& ack, std::span<const HopRecord> hops) {
  if (timer_.gave_up()) return;
  const Time rtt = now - ack.sent_at;
  const std::int64_t expected = unwrap(ack.label.sequence(), board_.first());
  Bytes acknowledged = board_.acknowledge_below(expected);
  acknowledged += board_.acknowledge_run(unwrap(ack.run_last, board_.first()), ack.run_length);
  if (acknowledged > Bytes{}) {
    last_progress_ = now;
    timer_.on_progress(rtt);
    probe_due_ = false;
  }
  if (ack.sent_at > newest_arrived_) {
    newest_arrived_ = ack.sent_at;
    rtt_ = rtt;
  }
  last_feedback_ = now;
  const AckFacts facts{.now = now + clock_offset_,
                       .rtt = rtt,
                       .newly_acknowledged = acknowledged,
                       .in_flight = board_.in_flight(),
                       .marked = ack.marked,
                       .hops = hops};
  std::visit([&](auto& control) { control.on_ack(facts); }, control_);
  // Under go-back-N, the answer to a probe shows a gap as a NAK does.
  const bool shows_gap = ack.label.kind() == PacketKind::nak
                             ? expected == board_.first()
                             : config_->recovery.kind == Recovery::go_back_n &&
                                   board_.oldest_in_flight() < ack.sent_at;
  if (shows_gap) declare_all_lost();
  detect_losses(now);
  run_timer_if_needed(now);
}

void Sender::on_cnp(Time now) {
  last_feedback_ = now;
  std::visit([&](auto& control) { control.on_cnp(now + clock_offset_); }, control_);
}

void Sender::on_deadline(Time now, Totals& totals) {
  if (timer_.deadline() <= now) {
    ++totals.timeouts;
    timer_.expire(now);
    // The packets may only be held up. A copy of the first finds out, at the cost of one packet.
    probe_due_ = !timer_.gave_up();
  }
  detect_losses(now);
  run_timer_if_needed(now);
}

// A packet is lost once a later one has arrived and its own ACK is overdue by the reorder window.
// This is RACK's rule (RFC 8985), which also finds a lost retransmission.
void Sender::detect_losses(Time now) {
  loss_deadline_ = kEndOfTime;
  const RecoveryConfig& recovery = config_->recovery;
  const Time patience = rtt_ + recovery.reorder_window.value_or(reordered_ ? rtt_ : Time{});
  for (Time sent = board_.oldest_in_flight(); sent < newest_arrived_;
       sent = board_.oldest_in_flight()) {
    if (recovery.kind != Recovery::selective || !timer_.enabled()) return;
    if (now < sent + patience) {
      loss_deadline_ = sent + patience;
      return;
    }
    declare_oldest_lost();
  }
}

void Sender::declare_oldest_lost() {
  const Bytes size = board_.declare_oldest_lost();
  std::visit([&](auto& control) { control.on_loss(size); }, control_);
}

void Sender::declare_all_lost() {
  while (board_.oldest_in_flight() != kEndOfTime) declare_oldest_lost();
}

// As in InfiniBand, it runs only while a packet that asked for an ACK is in flight.
void Sender::run_timer_if_needed(Time now) {
  board_.awaits_ack() && !probe_due_ ? timer_.start_unless_running(now) : timer_.stop();
}

Time Sender::finish() const {
  return unsent_.has_data() || board_.first() < board_.end() ? kNotReached : last_progress_;
}

std::int64_t Sender::rate_cuts() const {
  return std::visit([](const auto& control) { return control.rate_cuts(); }, control_) -
         earlier_rate_cuts_;
}

void Sender::resume(const WarmState::Control& control) {
  control_ = control.scheme;
  clock_offset_ = control.clock_offset;
  earlier_rate_cuts_ = rate_cuts();
}

}  // namespace fabricsim::sim
