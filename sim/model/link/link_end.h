// One end of a link in the full model, on a NIC or a switch: traffic classes, credits and failures.
#pragma once

#include <array>
#include <optional>

#include "sim/api/buffers.h"
#include "sim/api/results.h"
#include "sim/model/control_event.h"
#include "sim/model/link/class_scheduler.h"
#include "sim/model/link/flow_control_sender.h"
#include "sim/model/node_setup.h"

namespace fabricsim::sim {

// Summed over all units, it tells whether the network has come to rest.
struct Activity {
  std::int64_t pending = 0;  // Frames on wires, and whatever waits to be sent.
  Time last_end;             // Of any of that, by its arrival or its loss.

  void on_sent() { ++pending; }
  void on_arrival(Time now) {
    --pending;
    last_end = now;
  }
  void on_loss(Time time) { last_end = std::max(last_end, time); }
  void add(const Activity& other) {
    pending += other.pending;
    last_end = std::max(last_end, other.last_end);
  }
};

class LinkEnd {
 public:
  LinkEnd(const NodeSetup& setup, PortId port)
      : transmitter{setup.wires[port]},
        may_spoil_{setup.subnet.config.link_loss > 0},
        keeps_accounts_{setup.subnet.config.classes.scheduling == Scheduling::weighted},
        scheduler_{setup.subnet.config.classes},
        loss_{setup.subnet.config.link_loss},
        usual_loss_{loss_},
        random_{setup.seed, Purpose::loss, {setup.id, port}},
        flow_control_{setup.flow_control_delay(port)},
        rate_{setup.node().ports[port].rate} {
    const ModelConfig& config = setup.subnet.config;
    const Link& link = setup.node().ports[port];
    // A NIC takes in whatever arrives.
    if (config.switches.flow_control != FlowControl::credits ||
        setup.subnet.network.is_server(link.peer)) {
      return;
    }
    credits_.fill(port_credits(config, link).count() / kCreditBlock.count());
    credits_to_send_ = credit_blocks(config.transport.largest_frame());
    keeps_accounts_ = true;
  }

  // The flags after it fill its padding, so that an ordinary packet needs one line of memory.
  [[no_unique_address]] Transmitter transmitter;

 private:
  ClassMask held_ = 0;
  bool down_ = false;
  bool may_spoil_;       // It is down, or loses packets.
  bool keeps_accounts_;  // Of credits, or of the traffic classes' shares.

 public:
  PortCounters counters;  // But for those that the transmitter keeps.

  [[nodiscard]] bool down() const { return down_; }
  [[nodiscard]] Rate rate() const { return rate_; }
  [[nodiscard]] bool holds(TrafficClass traffic_class) const {
    return (held_ & mask_of(traffic_class)) != 0;
  }
  [[nodiscard]] ClassMask ready_among(ClassMask waiting) const { return waiting & ~held_; }
  [[nodiscard]] TrafficClass choose(ClassMask ready) const {
    return keeps_accounts_ ? scheduler_.choose(ready) : ClassScheduler::highest(ready);
  }

  // For a packet that is sent in its traffic class, and does not overtake.
  void count_in_class(Time now, TrafficClass traffic_class, Bytes size) {
    if (!keeps_accounts_) return;
    scheduler_.on_sent(traffic_class, size);
    if (credits_to_send_ > 0) add_credits(now, traffic_class, -credit_blocks(size));
  }

  // These pass even while the link is down, which stands for the two ends' resynchronising.
  void send_flow_control(auto& outbox, Time now, const auto& frame) {
    flow_control_.send(outbox, now, transmitter, frame);
  }

  void obey(Time now, const FullPacket& frame) {
    if (frame.label.kind() == PacketKind::credit) {
      return add_credits(now, frame.traffic_class, frame.label.sequence());
    }
    paused_ = static_cast<ClassMask>(frame.label.sequence());
    update_held(now);
  }

  // Why a packet that has just crossed the link is lost, if it is.
  std::optional<DropCause> spoils_arrival() {
    if (!may_spoil_) [[likely]] {
      return std::nullopt;
    }
    if (down_) return DropCause::failure;
    if (loss_ > 0 && random_.chance(loss_)) return DropCause::corruption;
    return std::nullopt;
  }

  void change(Time now, const PortChange& change) {
    down_ = change.down;
    loss_ = usual_loss_ + change.loss - (usual_loss_ * change.loss);
    may_spoil_ = down_ || loss_ > 0;
    rate_ = change.rate;
    transmitter.set_rate(rate_);
    update_held(now);
  }

  void count_drop(DropCause cause, Totals& totals) {
    ++counters.drops;
    ++totals.drops_by_cause[static_cast<std::size_t>(cause)];
  }

  [[nodiscard]] PortCounters read(Time now) const {
    PortCounters reading = counters;
    reading.tx_bytes = transmitter.tx_bytes();
    reading.paused = transmitter.paused_time(now);
    return reading;
  }

 private:
  // A dead link holds nothing back: it loses it.
  void update_held(Time now) {
    held_ = down_ ? 0 : paused_ | starved_;
    transmitter.set_paused(now, held_ != 0);
  }

  void add_credits(Time now, TrafficClass traffic_class, std::int64_t blocks) {
    credits_[traffic_class] += blocks;
    starved_ = (starved_ & ~mask_of(traffic_class)) |
               (credits_[traffic_class] < credits_to_send_ ? mask_of(traffic_class) : 0);
    update_held(now);
  }

  ClassMask paused_ = 0;
  ClassMask starved_ = 0;
  std::int32_t credits_to_send_ = 0;  // Those of a full packet. Zero without credits.
  ClassScheduler scheduler_;
  double loss_;
  double usual_loss_;
  RandomStream random_;
  FlowControlSender flow_control_;
  Rate rate_;
  std::array<std::int64_t, kPriorities> credits_{};
};

// Posts a unit its next rerouting, if there is one. Seeding them all would take units x failures.
void await_rerouting(auto& outbox, UnitId self, const FaultPlan& faults, std::uint32_t index) {
  if (index == faults.reroutings.size()) return;
  outbox.post(faults.reroutings[index].at, self,
              {.kind = ControlEvent::Kind::rerouting, .subject = index});
}

}  // namespace fabricsim::sim
