// Go-back-N, as in InfiniBand and RoCE: the receiver discards whatever follows a gap, and the
// sender sends all of that again.
#pragma once

#include <string_view>
#include <utility>

#include "sim/model/transport/transport.h"

namespace fabricsim::sim {

struct GoBackN {
  static constexpr std::string_view kName = kGoBackN;
  using Settings = NoSettings;
  static Recovery traits(const Settings& /*settings*/) { return {}; }

  class Sender {
   public:
    Sender(const Settings& /*settings*/, const TransportFacts& /*facts*/) {}

    // The ACK for a packet that was sent after one still in flight, such as a probe, shows a gap as
    // a NAK does.
    static Time on_ack(const AckArrival& ack, InFlight& in_flight) {
      const bool shows_gap = ack.is_nak ? ack.expected == in_flight.first_unacknowledged()
                                        : in_flight.oldest_sent_at() < ack.sent_at;
      while (shows_gap && in_flight.oldest_sent_at() != kEndOfTime) in_flight.declare_oldest_lost();
      return kEndOfTime;
    }

    static Time on_deadline(Time /*now*/, InFlight& /*in_flight*/) { return kEndOfTime; }
  };

  class Receiver {
   public:
    explicit Receiver(const Settings& /*settings*/) {}

    // A gap gets one NAK. If that or the resent packet is lost, the sender times out.
    Verdict on_data(const DataArrival& data, Delivered& delivered) {
      if (data.ahead == 0) [[likely]] {
        delivered.add_packet(data.ends_message);
        gap_reported_ = false;
        return Verdict::ack_if(data.wants_ack, true);
      }
      if (std::exchange(gap_reported_, true)) return {};
      return {.answer = PacketKind::nak};
    }

   private:
    bool gap_reported_ = false;
  };
};

}  // namespace fabricsim::sim
