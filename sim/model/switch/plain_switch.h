// FullSwitch, cut down for speed to one lossless traffic class under PFC, with ECMP or static
// routes.
//
// A packet that finds its port idle costs no timer. Its buffer is then freed late: when the port
// next sends, or just before a decision that could depend on it (settle()). Until then the
// accounts overstate use, so a packet that fits by them truly fits.
#pragma once

#include <stdexcept>
#include <utility>
#include <vector>

#include "sim/api/buffers.h"
#include "sim/api/results.h"
#include "sim/base/ring_queue.h"
#include "sim/model/control_event.h"
#include "sim/model/link/flow_control_sender.h"
#include "sim/model/node_setup.h"
#include "sim/model/switch/router.h"
#include "sim/model/switch/shared_buffer.h"

namespace fabricsim::sim {

class alignas(kCacheLine) PlainSwitch {
 public:
  explicit PlainSwitch(const NodeSetup& setup) : PlainSwitch{setup, setup.subnet.config} {}

  void on_arrival(auto& outbox, Time now, Inlet inlet, const Packet& packet) {
    const PortId in = port_at_[inlet / 2];
    if (packet.is_flow_control()) [[unlikely]] {
      egress_[in].transmitter.set_paused(now, packet.label.sequence() != 0);
      return await_if_needed(outbox, now, in);
    }
    const PortId out = router_.port_for(packet);
    if (acks_have_priority_ && !packet.is_data()) {
      egress_[out].priority_queue.push(packet);
      return egress_[out].transmitter.await(outbox, now, out);
    }
    if (buffer_.fits_quietly(accounts_[in], packet.size())) [[likely]] {
      buffer_.charge(accounts_[in], packet.size());
    } else {
      admit_under_pressure(outbox, now, in, out, packet.size());
    }
    Egress& egress = egress_[out];
    if (egress.transmitter.idle(now) && !egress.transmitter.paused()) {
      release_sent(egress);
      return start_sending(outbox, now, out, packet, in);
    }
    Buffered& buffered = egress.queue.append();
    buffered.packet = packet;
    buffered.ingress = in;
    egress.queue.prefetch_back();
    egress.queued += packet.size();
    egress.recent_peak = std::max(egress.recent_peak, egress.queued);
    if (!egress.transmitter.paused()) egress.transmitter.await(outbox, now, out);
  }

  // The port has become free.
  void on_timer(auto& outbox, Time now, PortId port) {
    Egress& egress = egress_[port];
    finish_sending(outbox, now, egress, port);
    egress.transmitter.on_free();
    if (egress.owes_pfc_frame) [[unlikely]] {
      send_pfc_frame(outbox, now, port);
    } else if (!egress.priority_queue.empty()) {
      pass_on(outbox, now, egress, egress.priority_queue.take());
    } else if (!egress.queue.empty() && !egress.transmitter.paused()) {
      const Buffered& next = egress.queue.take();
      egress.queue.prefetch_front();
      egress.queued -= next.packet.size();
      start_sending(outbox, now, port, next.packet, next.ingress);
    }
    await_if_needed(outbox, now, port);
  }

  // A busy window needs nearly every port.
  void expect(std::size_t arrivals) const {
    if (arrivals < egress_.size()) return;
    prefetch_bytes(accounts_.data(), std::span{accounts_}.size_bytes());
    for (const Egress& egress : egress_) {
      prefetch(&egress);
      egress.queue.prefetch_ends();
    }
  }

  // Only servers exchange messages.
  void on_control(auto& /*outbox*/, Time /*now*/, const ControlEvent& /*message*/) {}

  [[nodiscard]] std::size_t port_count() const { return egress_.size(); }

  // The peak queue is that since the last call.
  PortCounters read_port(PortId port, Time now) {
    Egress& egress = egress_[port];
    return {.tx_bytes = egress.transmitter.tx_bytes(),
            .pauses_sent = ledgers_[port].pauses_sent,
            .paused = egress.transmitter.paused_time(now),
            .peak_queue = std::exchange(egress.recent_peak, egress.queued),
            .backlog = std::exchange(ledgers_[port].backlog, {})};
  }

  // Those since the last call.
  std::vector<Incident> take_incidents() { return std::exchange(incidents_, {}); }

 private:
  struct Buffered {
    Packet packet;
    PortId ingress;
  };

  // A packet that finds the port idle touches only the first of its two lines of memory.
  struct alignas(kCacheLine) Egress {
    explicit Egress(const Wire& wire) : transmitter{wire} {}

    [[no_unique_address]] Transmitter transmitter;
    // The packet last sent, until its buffer is freed.
    std::uint16_t unreleased_bytes = 0;
    PortId unreleased_ingress = 0;
    bool owes_pfc_frame = false;
    RingQueue<Buffered> queue;
    Bytes queued;
    Bytes recent_peak;
    RingQueue<Packet> priority_queue;  // Never paused, and outside the accounts.
  };

  // What is needed of a port only when it pauses.
  struct Ledger {
    FlowControlSender sender;
    std::int64_t pauses_sent = 0;
    Backlog backlog{};
  };

  PlainSwitch(const NodeSetup& setup, const ModelConfig& config)
      : router_{setup.router()},
        buffer_{shared_pool(config, setup.node()), config.switches.pfc},
        port_at_{setup.port_at},
        acks_have_priority_{config.switches.ack_class == AckClass::priority},
        releases_at_start_{config.switches.release == BufferRelease::start_of_sending},
        pfc_frame_{config.switches.pfc.frame} {
    egress_.reserve(setup.wires.size());
    for (std::size_t port = 0; port < setup.wires.size(); ++port) {
      egress_.emplace_back(setup.wires[port]);
      accounts_.emplace_back().headroom_limit = port_headroom(config, setup.node().ports[port]);
      ledgers_.push_back({.sender = FlowControlSender{setup.flow_control_delay(port)}});
    }
  }

  void await_if_needed(auto& outbox, Time now, PortId port) {
    Egress& egress = egress_[port];
    if ((!egress.queue.empty() && !egress.transmitter.paused()) || !egress.priority_queue.empty()) {
      egress.transmitter.await(outbox, now, port);
    }
  }

  static void pass_on(auto& outbox, Time now, Egress& egress, const Packet& packet) {
    egress.transmitter.send(outbox, now, packet, packet.size(),
                            [&](Packet& sent) { sent.label = packet.label.after_switch(); });
  }

  void start_sending(auto& outbox, Time now, PortId port, const Packet& packet, PortId in) {
    Egress& egress = egress_[port];
    egress.unreleased_bytes = packet.buffer_bytes;
    egress.unreleased_ingress = in;
    pass_on(outbox, now, egress, packet);
    if (releases_at_start_) {
      finish_sending(outbox, now, egress, port);
    } else if (accounts_[in].pausing) {
      egress.transmitter.await(outbox, now, port);  // The resume must not be late.
    }
  }

  // For a packet whose ingress is not pausing.
  void release_sent(Egress& egress) {
    buffer_.release_quietly(accounts_[egress.unreleased_ingress],
                            Bytes{std::exchange(egress.unreleased_bytes, 0)});
  }

  void finish_sending(auto& outbox, Time now, Egress& egress, PortId port) {
    const PortId in = egress.unreleased_ingress;
    IngressAccount& account = accounts_[in];
    if (!account.pausing || egress.unreleased_bytes == 0) return release_sent(egress);
    buffer_.release(account, Bytes{std::exchange(egress.unreleased_bytes, 0)});
    if (account.headroom > Bytes{}) return;
    if (buffer_.dynamic() && !buffer_.may_resume(account)) settle(now, port);
    if (!buffer_.may_resume(account)) return;
    account.pausing = false;
    announce(outbox, now, in);
  }

  // Makes the accounts exact. The packets of a pausing ingress have timers, so this resumes none.
  // Of the ports that finish just now, it takes those whose timers would have run before `turn`'s.
  [[gnu::noinline]] void settle(Time now, std::size_t turn) {
    for (std::size_t port = 0; port < egress_.size(); ++port) {
      Egress& egress = egress_[port];
      if (egress.unreleased_bytes != 0 &&
          egress.transmitter.free_at() <= (port < turn ? now : now - 1_ps)) {
        release_sent(egress);
      }
    }
  }

  // For an arrival: makes one account exact.
  void settle_one(Time now, PortId in) {
    for (Egress& egress : egress_) {
      if (egress.unreleased_ingress == in && egress.transmitter.free_at() <= now) {
        release_sent(egress);
      }
    }
  }

  [[gnu::noinline]] void admit_under_pressure(auto& outbox, Time now, PortId in, PortId out,
                                              Bytes size) {
    IngressAccount& account = accounts_[in];
    const bool was_pausing = account.pausing;
    if (!was_pausing) {
      buffer_.couples_ports(size) ? settle(now, egress_.size()) : settle_one(now, in);
    }
    if (buffer_.fits_quietly(account, size)) return buffer_.charge(account, size);
    if (!buffer_.charge_and_pause(account, size)) {
      throw std::logic_error{"a packet overflowed headroom that covers the worst case"};
    }
    ledgers_[in].backlog.note(now, out, egress_[out].queued + size);
    if (was_pausing) return;
    for (std::size_t port = 0; port < egress_.size(); ++port) {
      Egress& egress = egress_[port];
      if (egress.unreleased_ingress == in && egress.unreleased_bytes != 0) {
        egress.transmitter.await(outbox, now, static_cast<PortId>(port));
      }
    }
    announce(outbox, now, in);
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
    const bool pause = accounts_[port].pausing;
    ledger.sender.send(outbox, now, egress.transmitter,
                       flow_control_frame<Packet>(PacketKind::pause, pfc_frame_, pause ? 1 : 0));
    ledger.pauses_sent += pause ? 1 : 0;
    incidents_.push_back({now, pause ? Incident::Kind::pause : Incident::Kind::resume, port});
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
  std::vector<Incident> incidents_;
};

}  // namespace fabricsim::sim
