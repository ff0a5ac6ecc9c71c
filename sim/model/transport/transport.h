// What a transport is told, and what it must answer. A transport decides which packets count as
// lost and what the receiver keeps and acknowledges. The NIC does the rest: it cuts messages into
// packets, resends what is declared lost, and probes after a timeout (docs/model/transport.md).
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <variant>

#include "sim/model/catalogue.h"
#include "sim/model/congestion/all.h"
#include "sim/model/packet.h"
#include "sim/model/transport/scoreboard.h"

namespace fabricsim::sim {

// What is known of the network before the run.
struct TransportFacts {
  std::optional<Time> reorder_window;  // The value of `transport.reorder_window`, if it is given.
  bool routing_reorders = false;       // The load balancer reorders packets all the time.
  bool can_lose = false;               // A packet can be lost at some time of the run.
};

// An ACK or NAK, as the sender sees it. Packets are numbered from 0.
struct AckArrival {
  Time now;
  Time sent_at;               // When the packet that it answers was sent.
  std::int64_t expected = 0;  // The first packet that the receiver lacked.
  bool is_nak = false;
};

// The sender's packets that are neither acknowledged nor declared lost.
class InFlight {
 public:
  InFlight(Scoreboard& board, CongestionControls::Any<>& control)
      : board_{board}, control_{control} {}

  // Returns the number of the first packet that is not acknowledged.
  [[nodiscard]] std::int64_t first_unacknowledged() const { return board_.first(); }
  // Returns when the packet that has been in flight longest was sent, or kEndOfTime if none is.
  Time oldest_sent_at() { return board_.oldest_in_flight(); }

  // Has that packet sent again, and tells the congestion control. oldest_sent_at() must just have
  // found one.
  void declare_oldest_lost() {
    const Bytes size = board_.declare_oldest_lost();
    std::visit([&](auto& control) { control.on_loss(size); }, control_);
  }

 private:
  Scoreboard& board_;
  CongestionControls::Any<>& control_;
};

// A data packet, as the receiver sees it.
struct DataArrival {
  std::uint32_t ahead = 0;  // How far it is beyond the packet that is expected next.
  bool wants_ack = false;
  bool ends_message = false;
};

// What the receiver has delivered in order.
struct Delivered {
  std::int64_t packets = 0;  // Also the number of the packet that is expected next.
  std::int64_t messages = 0;

  void add_packet(bool ends_message) {
    ++packets;
    messages += ends_message ? 1 : 0;
  }
};

// What the receiver does with a data packet.
struct Verdict {
  bool kept = false;                   // The packet is new, and its payload counts as delivered.
  std::optional<PacketKind> answer{};  // PacketKind::ack or PacketKind::nak.
  // For a selective ACK: the answer also acknowledges this many packets in a row, up to this one.
  std::uint32_t run_length = 0;

  static Verdict ack_if(bool asked, bool kept) {
    return {.kept = kept, .answer = asked ? std::optional{PacketKind::ack} : std::nullopt};
  }
};

// Each queue pair has one T::Sender and one T::Receiver. They do no I/O, and are given the time.
//
// For speed alone, a receiver may also provide prefetch(ahead), which is called some time before a
// packet arrives.
template <class T>
concept Transport =
    NamedScheme<T, Recovery> &&
    std::constructible_from<typename T::Sender, const typename T::Settings&,
                            const TransportFacts&> &&
    std::constructible_from<typename T::Receiver, const typename T::Settings&> &&
    requires(T::Sender& sender, T::Receiver& receiver, Time now, const AckArrival& ack,
             InFlight& in_flight, const DataArrival& data, Delivered& delivered) {
      // Called for each ACK and NAK, after what it acknowledges has left `in_flight`. Returns when
      // on_deadline should be called, or kEndOfTime for never.
      { sender.on_ack(ack, in_flight) } -> std::same_as<Time>;
      // Called at the time that either function last returned, and sometimes earlier. Returns the
      // next such time.
      { sender.on_deadline(now, in_flight) } -> std::same_as<Time>;
      // Called for each data packet that is not behind the expected one. It adds to `delivered`
      // each packet that is now in order.
      { receiver.on_data(data, delivered) } -> std::same_as<Verdict>;
    };

}  // namespace fabricsim::sim
