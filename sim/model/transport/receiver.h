// The receiving end of a reliable queue pair: which packets to keep, and what to answer.
#pragma once

#include <optional>
#include <utility>

#include "sim/api/config.h"
#include "sim/api/results.h"
#include "sim/base/ring_queue.h"

namespace fabricsim::sim {

class Receiver {
 public:
  struct Verdict {
    bool kept = false;  // For the first time.
    std::optional<PacketKind> answer{};
    std::uint32_t run_length = 0;
  };

  Receiver(const FullPacket& first_header, Recovery recovery)
      : header{first_header}, selective_{recovery == Recovery::selective} {}

  FullPacket header;  // The fields that all of its replies share.

  Verdict take(const Packet& packet, Totals& totals) {
    const std::int64_t ahead = unwrap(packet.label.sequence(), expected_) - expected_;
    const std::optional if_asked =
        packet.label.wants_ack() ? std::optional{PacketKind::ack} : std::nullopt;
    if (ahead < 0) return {.answer = if_asked};
    if (ahead == 0 && beyond_.empty()) [[likely]] {
      advance(packet.label.ends_message());
      gap_reported_ = false;
      return {.kept = true, .answer = if_asked};
    }
    if (ahead > 0) ++totals.out_of_order;
    if (selective_) return keep(static_cast<std::uint32_t>(ahead), packet.label.ends_message());
    // As in InfiniBand, a gap gets one NAK. If that or the resent packet is lost, the sender times
    // out.
    if (std::exchange(gap_reported_, true)) return {};
    return {.answer = PacketKind::nak};
  }

  void prefetch_for(const Packet& packet) const {
    beyond_.prefetch_at(packet.label.sequence() - static_cast<std::uint32_t>(expected_));
  }

  [[nodiscard]] FullPacket reply(PacketKind kind, Bytes size) const {
    FullPacket packet = header;
    packet.label = {kind, expected_};
    packet.set_size(size);
    return packet;
  }

  [[nodiscard]] std::int64_t messages() const { return messages_; }

 private:
  struct Slot {
    // The packets in a row that end here. Zero until it arrives.
    std::uint32_t run_length = 0;
    bool ends_message = false;
  };

  void advance(bool ends_message) {
    ++expected_;
    messages_ += ends_message ? 1 : 0;
  }

  // While there is a gap, every packet is acknowledged, with its run in case an earlier ACK is
  // lost.
  Verdict keep(std::uint32_t place, bool ends_message) {
    while (beyond_.size() <= place) beyond_.push({});
    const bool is_new = beyond_[place].run_length == 0;
    const std::uint32_t run_length = 1 + (place > 0 ? beyond_[place - 1].run_length : 0);
    beyond_[place] = {.run_length = run_length, .ends_message = ends_message};
    while (!beyond_.empty() && beyond_.front().run_length > 0) advance(beyond_.pop().ends_message);
    return {.kept = is_new, .answer = PacketKind::ack, .run_length = run_length};
  }

  std::int64_t expected_ = 0;
  std::int64_t messages_ = 0;
  RingQueue<Slot> beyond_;  // From the expected packet to the highest that has arrived.
  bool selective_;
  bool gap_reported_ = false;
};

// Spaces a receiver's CNPs: a mark within the interval is reported when that ends.
class CnpPacer {
 public:
  void on_mark(Time now) { deadline_ = std::max(now, earliest_); }
  [[nodiscard]] Time deadline() const { return deadline_; }
  void on_sent(Time now, Time interval) {
    earliest_ = now + interval;
    deadline_ = kEndOfTime;
  }

 private:
  Time earliest_;
  Time deadline_ = kEndOfTime;
};

}  // namespace fabricsim::sim
