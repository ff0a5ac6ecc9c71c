// What reaches a unit by other means than a link.
#pragma once

#include <cstdint>

#include "sim/api/job.h"
#include "sim/engine/event.h"
#include "sim/model/trail.h"

namespace fabricsim::sim {

// A message, or the part of one that is handled at a time.
struct MessagePart {
  Bytes size;
  bool ends_message = false;
};

struct ControlEvent {
  enum class Kind : std::uint8_t {
    // The subject is a job.
    start_job,
    signal,
    // The subject is a connection.
    copy_left,      // A slice has left its GPU, and the next one may follow.
    copy_arriving,  // Its first byte has reached the other GPU.
    copy_arrived,
    clear_to_send,
    acknowledged,
    // The subject is an entry of the FaultPlan.
    port_change,
    rerouting,
    // The subject is a queue pair, or a switch's queue.
    sender_alarm,
    receiver_alarm,
    watchdog_alarm,
  };

  Kind kind = Kind::start_job;
  std::uint32_t subject = 0;
  MessagePart piece{};
  Signal signal{};
  Mark released_by{};  // Of a signal.
};

// Wakes its unit for a deadline that keeps moving. A message cannot be called back, so one is
// posted only if none comes sooner, and the handler looks at the deadline again.
class Alarm {
 public:
  void set(auto& outbox, UnitId self, Time deadline, ControlEvent::Kind kind,
           std::uint32_t subject) {
    if (deadline >= next_) return;
    next_ = deadline;
    outbox.post(deadline, self, {.kind = kind, .subject = subject});
  }
  void on_ring(Time now) {
    if (now == next_) next_ = kEndOfTime;
  }

 private:
  Time next_ = kEndOfTime;
};

}  // namespace fabricsim::sim
