// The receiving end of a reliable queue pair: which packets to keep, and what to answer.
#pragma once

#include <algorithm>
#include <cstdint>
#include <variant>

#include "sim/api/results.h"
#include "sim/model/transport/all.h"

namespace fabricsim::sim {

template <class Scheme>
using ReceiverOf = Scheme::Receiver;

class Receiver {
 public:
  // `transport` must outlive it.
  Receiver(const FullPacket& first_header, const Scheme<Recovery>& transport)
      : header{first_header}, transport_{Transports::make<ReceiverOf>(transport)} {}

  FullPacket header;  // The fields that all of its replies share.

  Verdict on_data(Label label, Totals& totals) {
    const std::int64_t ahead = unwrap(label.sequence(), delivered_.packets) - delivered_.packets;
    if (ahead < 0) return Verdict::ack_if(label.wants_ack(), false);
    if (ahead > 0) ++totals.out_of_order;
    const DataArrival data{.ahead = static_cast<std::uint32_t>(ahead),
                           .wants_ack = label.wants_ack(),
                           .ends_message = label.ends_message()};
    return std::visit([&](auto& transport) { return transport.on_data(data, delivered_); },
                      transport_);
  }

  void prefetch_for(const Packet& packet) const {
    const auto ahead = packet.label.sequence() - static_cast<std::uint32_t>(delivered_.packets);
    std::visit(
        [&](const auto& transport) {
          if constexpr (requires { transport.prefetch(ahead); }) transport.prefetch(ahead);
        },
        transport_);
  }

  // Returns a reply whose sequence number is that of the packet that is expected next.
  [[nodiscard]] FullPacket reply(PacketKind kind, Bytes size) const {
    FullPacket packet = header;
    packet.label = {kind, delivered_.packets};
    packet.set_size(size);
    return packet;
  }

  [[nodiscard]] std::int64_t messages_received() const { return delivered_.messages; }

 private:
  Delivered delivered_;
  Transports::Any<ReceiverOf> transport_;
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
