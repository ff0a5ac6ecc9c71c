// A switch's memory, and the PFC decisions that follow from its use. It decides; the switch sends.
#pragma once

#include <algorithm>

#include "sim/api/config.h"

namespace fabricsim::sim {

// The packets that came in by one port and have not yet left.
struct IngressAccount {
  Bytes shared;
  Bytes headroom;
  Bytes headroom_limit;
  bool pausing = false;
};

class SharedBuffer {
 public:
  SharedBuffer(Bytes pool, const PfcConfig& pfc)
      : free_{pool},
        dynamic_{!pfc.xoff},
        alpha_{pfc.alpha},
        xoff_{pfc.xoff.value_or(Bytes{})},
        xon_{pfc.xon.value_or(xoff_ - pfc.resume_offset)},
        resume_offset_{pfc.resume_offset} {}

  // Whether one more packet fits, and the ingress need not pause for it.
  [[nodiscard]] bool fits_without_pause(const IngressAccount& account, Bytes size) const {
    return !account.pausing && stays_below_threshold(account.shared + size, size);
  }
  // Whether `more` bytes fit, and an ingress that then holds `held` need not pause.
  [[nodiscard]] bool stays_below_threshold(Bytes held, Bytes more) const {
    return more <= free_ && !over_threshold(held, free_ - more);
  }

  // Takes in a packet for which fits_without_pause() holds.
  void charge(IngressAccount& account, Bytes size) {
    account.shared += size;
    free_ -= size;
  }

  // Takes in any other packet, and leaves the ingress pausing. Returns false if the packet must be
  // dropped.
  [[nodiscard]] bool charge_and_pause(IngressAccount& account, Bytes size) {
    if (!account.pausing && size <= free_) {
      charge(account, size);
    } else if (account.headroom + size <= account.headroom_limit) {
      account.headroom += size;
    } else {
      return false;  // An ingress that holds nothing must not pause: nothing would resume it.
    }
    account.pausing = true;
    return true;
  }

  // Frees the room of a packet whose ingress is not pausing, and so has nothing in its headroom.
  void release_unpaused(IngressAccount& account, Bytes size) { charge(account, Bytes{} - size); }

  // Frees the room of any packet. Headroom drains first.
  void release(IngressAccount& account, Bytes size) {
    const Bytes from_headroom = std::min(size, account.headroom);
    account.headroom -= from_headroom;
    account.shared -= size - from_headroom;
    free_ += size - from_headroom;
  }

  [[nodiscard]] bool may_resume(const IngressAccount& account) const {
    if (account.headroom > Bytes{}) return false;
    if (account.shared == Bytes{}) return true;
    return dynamic_ ? !over_threshold(account.shared + resume_offset_, free_)
                    : account.shared < xon_;
  }

  [[nodiscard]] Bytes free() const { return free_; }

  // Whether one ingress's thresholds depend on what the others hold.
  [[nodiscard]] bool dynamic() const { return dynamic_; }
  // Whether what other ingresses hold can decide if one more packet fits.
  [[nodiscard]] bool couples_ports(Bytes size) const { return dynamic_ || size > free_; }

 private:
  [[nodiscard]] bool over_threshold(Bytes held, Bytes free) const {
    return dynamic_ ? held.real() > alpha_ * free.real() : held > xoff_;
  }

  Bytes free_;
  bool dynamic_;
  double alpha_;
  Bytes xoff_;
  Bytes xon_;
  Bytes resume_offset_;
};

}  // namespace fabricsim::sim
