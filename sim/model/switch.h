// A store-and-forward switch with output queues, a shared buffer and PFC.
//
// A packet that finds its port idle costs no timer. Its buffer is then freed late: when the port
// next sends, or just before a decision that could depend on it (settle()). Until then the
// accounts overstate use, so a packet that fits by them truly fits.
#pragma once

#include <utility>
#include <vector>

#include "sim/config.h"
#include "sim/model/ring_queue.h"
#include "sim/model/router.h"
#include "sim/model/shared_buffer.h"
#include "sim/model/transmitter.h"
#include "sim/results.h"

namespace fabricsim::sim {

class Switch {
 public:
  struct PortSetup {
    Wire wire;
    Time pfc_delay;  // From the end of a PFC frame until the peer obeys it.
    Bytes headroom;
  };

  // `port_at` gives the port behind each pair of inlets.
  Switch(const ModelConfig& config, const Router& router, Bytes shared_pool,
         std::span<const PortSetup> ports, std::vector<PortId> port_at)
      : router_{router},
        buffer_{shared_pool, config.switches.pfc},
        port_at_{std::move(port_at)},
        acks_have_priority_{config.switches.ack_class == AckClass::priority},
        releases_at_start_{config.switches.release == BufferRelease::start_of_sending},
        pfc_frame_{config.switches.pfc.frame} {
    egress_.reserve(ports.size());
    for (const PortSetup& port : ports) {
      egress_.emplace_back(port.wire);
      accounts_.emplace_back().headroom_limit = port.headroom;
      ledgers_.emplace_back().pfc_delay = port.pfc_delay;
    }
  }

  void on_arrival(auto& outbox, Time now, Inlet inlet, Packet packet) {
    const PortId in = port_at_[inlet / 2];
    if (packet.is_pfc_frame()) [[unlikely]] {
      egress_[in].transmitter.obey(now, packet.kind);
      return await_if_needed(outbox, now, in);
    }
    const PortId out = router_.port_for(packet);
    ++packet.switch_hops;
    if (acks_have_priority_ && !packet.is_data()) {
      egress_[out].priority_queue.push(packet);
      return egress_[out].transmitter.await(outbox, now, out);
    }
    if (buffer_.fits_quietly(accounts_[in], packet.size())) [[likely]] {
      buffer_.charge(accounts_[in], packet.size());
    } else if (!admit_under_pressure(outbox, now, in, packet)) {
      return;
    }
    Egress& egress = egress_[out];
    if (egress.transmitter.idle(now) && !egress.transmitter.paused()) {
      release_sent(egress);
      return start_sending(outbox, now, out, {packet, in});
    }
    egress.queue.push({packet, in});
    egress.queued += packet.size();
    egress.recent_peak = std::max(egress.recent_peak, egress.queued);
    if (!egress.transmitter.paused()) egress.transmitter.await(outbox, now, out);
  }

  // The port has become free.
  void on_timer(auto& outbox, Time now, PortId port) {
    Egress& egress = egress_[port];
    finish_sending(outbox, now, egress);
    egress.transmitter.on_free();
    if (egress.owes_pfc_frame) [[unlikely]] {
      send_pfc_frame(outbox, now, port);
    } else if (!egress.priority_queue.empty()) {
      egress.transmitter.send(outbox, now, egress.priority_queue.pop());
    } else if (!egress.queue.empty() && !egress.transmitter.paused()) {
      const Buffered next = egress.queue.pop();
      egress.queued -= next.packet.size();
      start_sending(outbox, now, port, next);
    }
    await_if_needed(outbox, now, port);
  }

  // Only servers exchange messages.
  void on_message(auto& /*outbox*/, Time /*now*/, const Message& /*message*/) {}

  [[nodiscard]] std::size_t port_count() const { return egress_.size(); }

  // The peak queue is that since the last call.
  PortCounters read_port(PortId port, Time now) {
    Egress& egress = egress_[port];
    return {.tx_bytes = egress.transmitter.tx_bytes(),
            .pauses_sent = ledgers_[port].pauses_sent,
            .paused = egress.transmitter.paused_time(now),
            .peak_queue = std::exchange(egress.recent_peak, egress.queued),
            .drops = ledgers_[port].drops};
  }

  // When each PAUSE since the last call was sent.
  std::vector<Time> take_pause_times() { return std::exchange(pause_times_, {}); }

  // Links crossed by the data packets that it dropped. Receivers count those of the others.
  [[nodiscard]] std::int64_t dropped_packet_hops() const { return dropped_packet_hops_; }

 private:
  struct Buffered {
    Packet packet;
    PortId ingress;
  };

  struct Egress {
    explicit Egress(const Wire& wire) : transmitter{wire} {}

    Transmitter transmitter;
    // The packet last sent, until its buffer is freed.
    std::uint16_t unreleased_bytes = 0;
    PortId unreleased_ingress = 0;
    bool owes_pfc_frame = false;
    RingQueue<Buffered> queue;
    Bytes queued;
    Bytes recent_peak;
    RingQueue<Packet> priority_queue;  // Never paused, and outside the accounts.
  };

  // What is needed of a port only when it pauses or drops.
  struct Ledger {
    Time pfc_delay;
    Time last_pfc_frame = kNotReached;
    std::int64_t pauses_sent = 0;
    std::int64_t drops = 0;
  };

  void await_if_needed(auto& outbox, Time now, PortId port) {
    Egress& egress = egress_[port];
    if ((!egress.queue.empty() && !egress.transmitter.paused()) || !egress.priority_queue.empty()) {
      egress.transmitter.await(outbox, now, port);
    }
  }

  void start_sending(auto& outbox, Time now, PortId port, const Buffered& buffered) {
    Egress& egress = egress_[port];
    egress.transmitter.send(outbox, now, buffered.packet);
    egress.unreleased_bytes = buffered.packet.buffer_bytes;
    egress.unreleased_ingress = buffered.ingress;
    if (releases_at_start_) {
      finish_sending(outbox, now, egress);
    } else if (accounts_[buffered.ingress].pausing) {
      egress.transmitter.await(outbox, now, port);  // The resume must not be late.
    }
  }

  void release_sent(Egress& egress) {
    buffer_.release(accounts_[egress.unreleased_ingress],
                    Bytes{std::exchange(egress.unreleased_bytes, 0)});
  }

  void finish_sending(auto& outbox, Time now, Egress& egress) {
    if (egress.unreleased_bytes == 0) return;
    release_sent(egress);
    const PortId in = egress.unreleased_ingress;
    IngressAccount& account = accounts_[in];
    if (!account.pausing || account.headroom > Bytes{}) return;
    if (buffer_.dynamic() && !buffer_.may_resume(account)) settle(now);
    if (!buffer_.may_resume(account)) return;
    account.pausing = false;
    announce(outbox, now, in);
  }

  // Makes the accounts exact. The packets of a pausing ingress have timers, so this resumes none.
  [[gnu::noinline]] void settle(Time now) {
    for (Egress& egress : egress_) {
      if (egress.unreleased_bytes != 0 && egress.transmitter.idle(now)) release_sent(egress);
    }
  }

  // False if the packet is dropped.
  [[gnu::noinline]] bool admit_under_pressure(auto& outbox, Time now, PortId in,
                                              const Packet& packet) {
    IngressAccount& account = accounts_[in];
    const bool was_pausing = account.pausing;
    if (!was_pausing) settle(now);
    if (buffer_.fits_quietly(account, packet.size())) {
      buffer_.charge(account, packet.size());
      return true;
    }
    if (!buffer_.charge_and_pause(account, packet.size())) {
      ++ledgers_[in].drops;
      if (packet.is_data()) dropped_packet_hops_ += packet.switch_hops;
      return false;
    }
    if (was_pausing) return true;
    for (std::size_t port = 0; port < egress_.size(); ++port) {
      Egress& egress = egress_[port];
      if (egress.unreleased_bytes != 0 && egress.unreleased_ingress == in) {
        egress.transmitter.await(outbox, now, static_cast<PortId>(port));
      }
    }
    announce(outbox, now, in);
    return true;
  }

  // Tells the peer that this ingress has begun or ceased to pause.
  [[gnu::noinline]] void announce(auto& outbox, Time now, PortId port) {
    if (pfc_frame_ == Bytes{}) return send_pfc_frame(outbox, now, port);
    // A change that is undone before its frame could leave needs no frame.
    Egress& egress = egress_[port];
    egress.owes_pfc_frame = !egress.owes_pfc_frame;
    egress.transmitter.await(outbox, now, port);
  }

  [[gnu::noinline]] void send_pfc_frame(auto& outbox, Time now, PortId port) {
    Egress& egress = egress_[port];
    Ledger& ledger = ledgers_[port];
    egress.owes_pfc_frame = false;
    if (pfc_frame_ == Bytes{}) {
      // Frames of no length still arrive in the order in which they left.
      ledger.last_pfc_frame = std::max(now, ledger.last_pfc_frame + 1_ps);
    } else {
      egress.transmitter.occupy(now, pfc_frame_);
      ledger.last_pfc_frame = egress.transmitter.free_at();
    }
    const bool pause = accounts_[port].pausing;
    egress.transmitter.deliver_pfc_frame(outbox, ledger.last_pfc_frame + ledger.pfc_delay,
                                         pause ? PacketKind::pause : PacketKind::resume);
    if (!pause) return;
    ++ledger.pauses_sent;
    pause_times_.push_back(now);
  }

  Router router_;
  SharedBuffer buffer_;
  std::vector<PortId> port_at_;
  std::vector<Egress> egress_;
  std::vector<IngressAccount> accounts_;
  bool acks_have_priority_;
  bool releases_at_start_;
  Bytes pfc_frame_;
  std::vector<Ledger> ledgers_;
  std::vector<Time> pause_times_;
  std::int64_t dropped_packet_hops_ = 0;
};

}  // namespace fabricsim::sim
