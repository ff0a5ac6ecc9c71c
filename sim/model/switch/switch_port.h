// One port of a switch, with the packets that wait to leave by it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "sim/base/ring_queue.h"
#include "sim/model/link/link_end.h"
#include "sim/model/switch/admission.h"

namespace fabricsim::sim {

// The members are ordered to fill two lines of memory. In the plain model, a packet that finds the
// port idle touches only the first.
template <class Features>
class alignas(kCacheLine) SwitchPort {
 public:
  using Packet = Features::Packet;

  struct Buffered {
    Packet packet;
    Ingress ingress;
  };

  struct Queue {
    RingQueue<Buffered> packets;
    Bytes bytes;
  };

  SwitchPort(const NodeSetup& setup, PortId id) : link{setup, id} {
    if constexpr (Features::kClasses) {
      queues_ = std::make_unique<Queues>(setup.config().classes.count());
    }
  }

  [[no_unique_address]] LinkEnd<Features> link;
  // The packet that was last sent, until its buffer is freed. The size is zero after that.
  Ingress unreleased{};
  std::uint16_t unreleased_bytes = 0;
  [[no_unique_address]] RingQueue<Packet> overtakers;  // Never paused, and outside the accounts.
  ClassMask pausing = 0;    // The traffic classes that the peer should hold back.
  ClassMask announced = 0;  // Those that it has been told to hold back.

  [[nodiscard]] const Queue& queue(TrafficClass traffic_class) const {
    return queues_[traffic_class];
  }

  // Returns the bytes in all traffic classes.
  [[nodiscard]] Bytes queued() const {
    if constexpr (Features::kClasses) return queued_;
    return queues_[0].bytes;
  }

  // Returns the traffic classes that have packets.
  [[nodiscard]] ClassMask waiting() const {
    if constexpr (Features::kClasses) return waiting_;
    return queues_[0].packets.empty() ? 0 : 1;
  }

  [[nodiscard]] bool can_send() const {
    return link.ready_among(waiting()) != 0 || !overtakers.empty();
  }

  // Returns the longest that the queues have been since the last call.
  Bytes take_peak() { return std::exchange(recent_peak_, queued()); }

  void enqueue(const Packet& packet, Ingress ingress) {
    Queue& queue = queues_[class_of<Features>(ingress)];
    Buffered& buffered = queue.packets.append();
    buffered.packet = packet;
    buffered.ingress = ingress;
    queue.packets.prefetch_back();
    queue.bytes += packet.size();
    if constexpr (Features::kClasses) {
      queued_ += packet.size();
      waiting_ |= mask_of(ingress.traffic_class);
    }
    recent_peak_ = std::max(recent_peak_, queued());
  }

  void note_sent(const Packet& packet, Ingress ingress) {
    unreleased = ingress;
    unreleased_bytes = packet.buffer_bytes;
  }

  // A batch changes the queue of a port with one traffic class by itself. It then says how many
  // bytes that has, and the most that it had.
  RingQueue<Buffered>& only_queue() { return queues_[0].packets; }
  void set_only_queue(Bytes bytes, Bytes peak) {
    queues_[0].bytes = bytes;
    if constexpr (Features::kClasses) {
      queued_ = bytes;
      waiting_ = queues_[0].packets.empty() ? 0 : 1;
    }
    recent_peak_ = std::max(recent_peak_, peak);
  }

  // The result is valid until the next packet is queued.
  const Buffered& dequeue(TrafficClass traffic_class) {
    Queue& queue = queues_[traffic_class];
    const Buffered& next = queue.packets.take();
    queue.packets.prefetch_front();
    queue.bytes -= next.packet.size();
    if constexpr (Features::kClasses) {
      queued_ -= next.packet.size();
      waiting_ ^= static_cast<ClassMask>((queue.packets.empty() ? 1 : 0) << traffic_class);
    }
    return next;
  }

 private:
  using Queues =
      Queue[];  // NOLINT(modernize-avoid-c-arrays): the length is known only at run time.

  [[no_unique_address]] OnlyIf<Features::kClasses, ClassMask> waiting_{};
  std::conditional_t<Features::kClasses, std::unique_ptr<Queues>, std::array<Queue, 1>> queues_;
  [[no_unique_address]] OnlyIf<Features::kClasses, Bytes> queued_{};
  Bytes recent_peak_;
};

static_assert(sizeof(SwitchPort<PlainFeatures>) == 2 * kCacheLine);
static_assert(sizeof(SwitchPort<FullFeatures>) == 2 * kCacheLine);

}  // namespace fabricsim::sim
