// Whether a switch has room for a packet, under each kind of flow control. It decides; the switch
// sends, pauses and drops.
#pragma once

#include <vector>

#include "sim/api/buffers.h"
#include "sim/model/node_setup.h"
#include "sim/model/switch/shared_buffer.h"

namespace fabricsim::sim {

// The way of a packet through a switch.
struct Passage {
  PortId in = 0;
  PortId out = 0;
  TrafficClass traffic_class = 0;
  bool in_egress_reserve = false;  // Then it takes nothing from the pool, and pauses nobody.
};

class Admission {
 public:
  explicit Admission(const NodeSetup& setup)
      : config_{&setup.subnet.config.switches},
        classes_{setup.subnet.config.classes.count()},
        pool_{shared_pool(setup.subnet.config, setup.node()), config_->pfc},
        headroom_left_{config_->pfc.headroom_pool.value_or(config_->buffer)},
        egress_reserve_left_(setup.wires.size(), config_->egress_reserve),
        dither_{setup.subnet.config.transport.largest_frame() * kDitherFrames},
        random_{setup.random(Purpose::drop)} {
    for (const Link& link : setup.node().ports) {
      accounts_.resize(accounts_.size() + classes_,
                       {.headroom_limit = port_headroom(setup.subnet.config, link)});
    }
  }

  // False if the packet must be dropped.
  [[nodiscard]] bool admit(Passage& passage, Bytes size) {
    // The sender had credits for it.
    if (config_->flow_control == FlowControl::credits) return true;
    if (size <= egress_reserve_left_[passage.out]) {
      egress_reserve_left_[passage.out] -= size;
      passage.in_egress_reserve = true;
      return true;
    }
    Account& account = account_of(passage);
    return config_->flow_control == FlowControl::pfc ? admit_lossless(account, size)
                                                     : admit_lossy(account, size);
  }

  void release(const Passage& passage, Bytes size) {
    if (config_->flow_control == FlowControl::credits) return;
    if (passage.in_egress_reserve) {
      egress_reserve_left_[passage.out] += size;
      return;
    }
    // In the reverse of the order of filling: headroom, pool, reserve.
    Account& account = account_of(passage);
    const Bytes beyond_reserve = std::min(size, account.use.headroom + account.use.shared);
    headroom_left_ += std::min(size, account.use.headroom);
    pool_.release(account.use, beyond_reserve);
    account.reserved -= size - beyond_reserve;
    if (account.use.pausing && pool_.may_resume(account.use)) account.use.pausing = false;
  }

  // Under plain PFC, buffer can be freed late, as in PlainSwitch. These serve only then.
  [[nodiscard]] bool allows_late_release() const {
    return config_->flow_control == FlowControl::pfc && config_->egress_reserve == Bytes{} &&
           config_->pfc.reserve == Bytes{} && config_->release == BufferRelease::end_of_sending;
  }
  // Does nothing unless the packet fits and its ingress goes on sending.
  [[nodiscard]] bool admit_quietly(const Passage& passage, Bytes size) {
    IngressAccount& use = ingress_of(passage);
    if (!pool_.fits_quietly(use, size)) return false;
    pool_.charge(use, size);
    return true;
  }
  // For an ingress that is not pausing.
  void release_quietly(const Passage& passage, Bytes size) {
    pool_.release_quietly(ingress_of(passage), size);
  }
  // Whether what other ports hold can decide if one more packet fits.
  [[nodiscard]] bool couples_ports(Bytes size) const { return pool_.couples_ports(size); }
  // For a pausing ingress: whether that can decide if it resumes when `size` is released.
  [[nodiscard]] bool may_resume_for_others(const Passage& passage, Bytes size) {
    return pool_.dynamic() && ingress_of(passage).headroom <= size;
  }

  void prefetch_accounts() const {
    prefetch_bytes(accounts_.data(), std::span{accounts_}.size_bytes());
  }

  // Whether the peer that sent this packet should hold its traffic class.
  [[nodiscard]] bool pausing(const Passage& passage) const {
    return accounts_[(passage.in * classes_) + passage.traffic_class].use.pausing;
  }

 private:
  // Simulated senders keep exact step, so a sharp limit would drop all of one flow's packets and
  // none of another's. Real clocks drift; the limit wavers by this much instead.
  static constexpr std::int64_t kDitherFrames = 4;

  struct Account {
    Bytes headroom_limit;
    IngressAccount use{};
    Bytes reserved{};
  };

  IngressAccount& ingress_of(const Passage& passage) {
    return accounts_[(passage.in * classes_) + passage.traffic_class].use;
  }

  // PFC counts what came in by a port; a lossy switch, what waits for one.
  Account& account_of(const Passage& passage) {
    const PortId port = config_->flow_control == FlowControl::pfc ? passage.in : passage.out;
    return accounts_[(port * classes_) + passage.traffic_class];
  }

  bool admit_lossless(Account& account, Bytes size) {
    if (account.reserved + size <= config_->pfc.reserve) {
      account.reserved += size;
      return true;
    }
    IngressAccount& use = account.use;
    if (pool_.fits_quietly(use, size)) {
      pool_.charge(use, size);
      return true;
    }
    const Bytes before = use.headroom;
    use.headroom_limit = std::min(account.headroom_limit, before + headroom_left_);
    const bool admitted = pool_.charge_and_pause(use, size);
    headroom_left_ -= use.headroom - before;
    return admitted;
  }

  bool admit_lossy(Account& account, Bytes size) {
    if (size > pool_.free()) return false;
    const Bytes held = account.use.shared;
    const double room = (config_->drop_alpha * pool_.free().real()) - held.real();
    const double dither = std::min(dither_, held).real();
    if (held > Bytes{} && room < dither && !random_.chance(room / dither)) return false;
    pool_.charge(account.use, size);
    return true;
  }

  const SwitchConfig* config_;
  std::size_t classes_;
  SharedBuffer pool_;
  Bytes headroom_left_;
  std::vector<Bytes> egress_reserve_left_;
  std::vector<Account> accounts_;  // By port, then traffic class.
  Bytes dither_;
  RandomStream random_;
};

}  // namespace fabricsim::sim
