// Selective repeat: the receiver keeps and acknowledges packets beyond a gap, and the sender
// resends only what is missing.
#pragma once

#include <cstdint>
#include <string_view>

#include "sim/base/ring_queue.h"
#include "sim/model/transport/transport.h"

namespace fabricsim::sim {

struct SelectiveRepeat {
  static constexpr std::string_view kName = kSelectiveRepeat;
  using Settings = NoSettings;
  static Recovery traits(const Settings& /*settings*/) {
    return {.keeps_out_of_order = true, .acks_resends = true};
  }

  // A packet is lost once a later one has arrived and its own ACK is overdue by the reorder window.
  // This is RACK's rule (RFC 8985), which also finds a lost retransmission.
  class Sender {
   public:
    Sender(const Settings& /*settings*/, const TransportFacts& facts)
        : reorder_window_{facts.reorder_window.value_or(Time{})},
          waits_a_round_trip_{!facts.reorder_window && facts.routing_reorders},
          can_lose_{facts.can_lose} {}

    Time on_ack(const AckArrival& ack, InFlight& in_flight) {
      if (ack.sent_at > newest_arrived_) {
        newest_arrived_ = ack.sent_at;
        rtt_ = ack.now - ack.sent_at;
      }
      return on_deadline(ack.now, in_flight);
    }

    Time on_deadline(Time now, InFlight& in_flight) const {
      const Time patience = rtt_ + (waits_a_round_trip_ ? rtt_ : reorder_window_);
      for (Time sent = in_flight.oldest_sent_at(); sent < newest_arrived_ && can_lose_;
           sent = in_flight.oldest_sent_at()) {
        if (now < sent + patience) return sent + patience;
        in_flight.declare_oldest_lost();
      }
      return kEndOfTime;
    }

   private:
    Time reorder_window_;
    // When the latest packet known to have arrived was sent, and its round trip.
    Time newest_arrived_ = kNotReached;
    Time rtt_;
    bool waits_a_round_trip_;  // In place of the reorder window.
    bool can_lose_;
  };

  class Receiver {
   public:
    explicit Receiver(const Settings& /*settings*/) {}

    // While there is a gap, every packet is acknowledged, together with the run of packets before
    // it, in case an earlier ACK is lost.
    Verdict on_data(const DataArrival& data, Delivered& delivered) {
      const std::uint32_t place = data.ahead;
      if (place == 0 && slots_.empty()) [[likely]] {
        delivered.add_packet(data.ends_message);
        return Verdict::ack_if(data.wants_ack, true);
      }
      while (slots_.size() <= place) slots_.push({});
      const bool is_new = slots_[place].run_length == 0;
      const std::uint32_t run_length = 1 + (place > 0 ? slots_[place - 1].run_length : 0);
      slots_[place] = {.run_length = run_length, .ends_message = data.ends_message};
      while (!slots_.empty() && slots_.front().run_length > 0) {
        delivered.add_packet(slots_.pop().ends_message);
      }
      return {.kept = is_new, .answer = PacketKind::ack, .run_length = run_length};
    }

    void prefetch(std::uint32_t ahead) const { slots_.prefetch_at(ahead); }

   private:
    struct Slot {
      // How many packets in a row have arrived, up to this one. Zero until this one arrives.
      std::uint32_t run_length = 0;
      bool ends_message = false;
    };

    RingQueue<Slot> slots_;  // From the expected packet to the highest that has arrived.
  };
};

}  // namespace fabricsim::sim
