// The sending half of a port. An idle one has no event: it only remembers when it is free.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "sim/engine/unit.h"
#include "sim/model/packet.h"

namespace fabricsim::sim {

// Computes transmit_time() for frames by two multiplications. The fraction is short by less than
// 2^-64 a byte, too little to carry a frame across a whole picosecond at any rate below 2^48 b/s.
class ByteClock {
 public:
  ByteClock() = default;
  explicit ByteClock(Rate rate)
      : whole_{kBitPicoseconds / rate.count()},
        fraction_{static_cast<std::uint64_t>((Int128{kBitPicoseconds % rate.count()} << 64) /
                                             rate.count())} {}

  [[nodiscard]] Time time_for(Bytes frame) const {
    const Uint128 fraction = Uint128{fraction_} * static_cast<std::uint64_t>(frame.count());
    const auto rounded_up = static_cast<std::int64_t>((fraction + ~std::uint64_t{0}) >> 64);
    return Time{(whole_ * frame.count()) + rounded_up};
  }

 private:
  static constexpr std::int64_t kBitPicoseconds = 8 * kPicosecondsPerSecond;
  std::int64_t whole_ = 0;  // Picoseconds per byte.
  std::uint64_t fraction_ = 0;
};

// Where a port's frames go, and how long they take to have an effect there once sent.
struct Wire {
  ByteClock clock;
  Time packet_delay;
  UnitId peer = 0;
  Inlet inlet =
      0;  // Packets use this inlet. Flow control, which skips the pipeline, uses the next.
  std::uint16_t framing_bytes = 0;
};

class Transmitter {
 public:
  explicit Transmitter(const Wire& wire) : wire_{wire} {}

  [[nodiscard]] bool paused() const { return paused_; }
  [[nodiscard]] bool awaited() const { return awaited_; }
  [[nodiscard]] Time free_at() const { return free_at_; }
  // Whether a frame may start now without overtaking one that waits.
  [[nodiscard]] bool idle(Time now) const { return !awaited_ && free_at_ <= now; }

  [[nodiscard]] const Wire& wire() const { return wire_; }
  [[nodiscard]] Bytes tx_bytes() const { return tx_bytes_; }
  [[nodiscard]] Time paused_time(Time now) const { return paused_ ? pauses_ + now : pauses_; }

  void send(auto& outbox, Time now, const auto& packet) {
    send(outbox, now, packet, packet.size(), Unamended{});
  }
  // Sends a copy, which amend(copy) leaves with this `size`.
  void send(auto& outbox, Time now, const auto& packet, Bytes size, const auto& amend) {
    occupy(now, size);
    outbox.send(free_at_ + wire_.packet_delay, wire_.peer, wire_.inlet, packet, amend);
  }

  void occupy(Time now, Bytes frame) {
    const Bytes on_wire = frame + Bytes{wire_.framing_bytes};
    free_at_ = now + wire_.clock.time_for(on_wire);
    tx_bytes_ += on_wire;
  }

  void set_rate(Rate rate) { wire_.clock = ByteClock{rate}; }

  // Sets the port's one timer for when it is free. Its handler calls on_free().
  void await(auto& outbox, Time now, PortId port) {
    if (awaited_) return;
    awaited_ = true;
    outbox.wake(std::max(now, free_at_), port);
  }
  void on_free() { awaited_ = false; }
  // For a unit that runs the port's timer by itself, and has set none.
  void set_awaited(bool awaited) { awaited_ = awaited; }

  // The frame on the wire is finished; only the next one waits.
  void set_paused(Time now, bool paused) {
    pauses_ = paused ? paused_time(now) - now : paused_time(now);
    paused_ = paused;
  }

 private:
  template <class Outbox>
  friend class PacketTrain;

  Wire wire_;
  Time free_at_;
  Bytes tx_bytes_;
  Time pauses_;  // The sum of all pauses' ends, minus the sum of their starts.
  bool paused_ = false;
  bool awaited_ = false;
};

// Sends many packets from one transmitter, with its state in registers. The transmitter is up to
// date again once the train has been destroyed. The outbox must be one that runs windows.
template <class Outbox>
class PacketTrain {
 public:
  PacketTrain(Outbox& outbox, Transmitter& transmitter)
      : transmitter_{transmitter},
        line_{outbox.line_to(transmitter.wire_.peer, transmitter.wire_.inlet)},
        free_at_{transmitter.free_at_},
        tx_bytes_{transmitter.tx_bytes_} {}
  PacketTrain(const PacketTrain&) = delete;
  PacketTrain& operator=(const PacketTrain&) = delete;
  ~PacketTrain() {
    transmitter_.free_at_ = free_at_;
    transmitter_.tx_bytes_ = tx_bytes_;
  }

  [[nodiscard]] Time free_at() const { return free_at_; }

  // Takes the link for a frame, and returns when that has an effect at the other end.
  Time occupy(Time now, Bytes frame) {
    const Wire& wire = transmitter_.wire_;
    const Bytes on_wire = frame + Bytes{wire.framing_bytes};
    free_at_ = now + wire.clock.time_for(on_wire);
    tx_bytes_ += on_wire;
    return free_at_ + wire.packet_delay;
  }
  // Sends a copy, which amend(copy) leaves with this `size`.
  void send(Time now, const auto& packet, Bytes size, const auto& amend) {
    line_.send(occupy(now, size), packet, amend);
  }

 private:
  Transmitter& transmitter_;
  decltype(std::declval<Outbox&>().line_to(0, 0)) line_;
  Time free_at_;
  Bytes tx_bytes_;
};

}  // namespace fabricsim::sim
