// Finds for which kind of group a rank waits while it does not compute.
#pragma once

#include <optional>
#include <span>
#include <utility>

#include "traffic/programs/program.h"

namespace fabricsim::traffic {

// A wait is charged to the call whose end lets the rank go on. A call that ends in the background,
// and releases nothing but the next call of its own group, is charged nothing. Each `waits` below
// has the picoseconds that have been charged to each kind of group.
class WaitLedger {
 public:
  void restart(Time now) {
    idle_since_ = now;
    latest_.reset();
  }

  void on_begun(const Task& task, Time now, std::span<Int128> waits) {
    const auto* const call = std::get_if<CollectiveCall>(&task.action);
    if (call == nullptr || !latest_ || call->membership != latest_->membership) charge(now, waits);
    if (std::holds_alternative<Compute>(task.action)) ++computes_;
  }

  void on_computed(Time now) {
    --computes_;
    restart(now);
  }

  void on_call_finished(const CollectiveCall& call, std::uint32_t kind) {
    latest_ = {call.membership, kind};
  }

  void on_script_done(Time now, std::span<Int128> waits) { charge(now, waits); }

 private:
  struct FinishedCall {
    std::uint32_t membership;
    std::uint32_t kind;
  };

  void charge(Time now, std::span<Int128> waits) {
    if (!latest_ || computes_ > 0) return;
    waits[latest_->kind] += (now - idle_since_).count();
    restart(now);
  }

  int computes_ = 0;
  Time idle_since_;
  std::optional<FinishedCall> latest_;
};

}  // namespace fabricsim::traffic
