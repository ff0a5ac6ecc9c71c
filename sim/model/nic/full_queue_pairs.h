// One network's queue pairs in the full model, by id. Each end is written by one server only.
#pragma once

#include <vector>

#include "sim/api/subnet.h"
#include "sim/model/transport/receiver.h"
#include "sim/model/transport/sender.h"

namespace fabricsim::sim {

struct alignas(kCacheLine) SendingEnd : Sender {
  PortId port = 0;
  bool has_moved = false;
  bool has_turn = false;      // It is in its port's round.
  Time wake_at = kEndOfTime;  // It rests until then, to keep to its rate.
  Alarm alarm{};
  std::int64_t clear_to_sends = 0;
};

struct alignas(kCacheLine) ReceivingEnd : Receiver {
  // A clear-to-send carries the count of all so far, so only the latest is ever resent.
  RetryTimer clear_to_send_timer;
  PortId port = 0;
  std::int64_t clear_to_sends = 0;
  std::int64_t clear_to_sends_acknowledged = 0;
  CnpPacer cnps{};
  Alarm alarm{};

  [[nodiscard]] Time deadline() const {
    return std::min(clear_to_send_timer.deadline(), cnps.deadline());
  }
};

struct FullQueuePairs {
  explicit FullQueuePairs(const Subnet& subnet);

  std::vector<SendingEnd> senders;
  std::vector<ReceivingEnd> receivers;
};

}  // namespace fabricsim::sim
