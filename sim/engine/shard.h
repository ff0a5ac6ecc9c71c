// The units that one thread runs, as seen from outside a window. shard_of.h runs them.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/base/message.h"
#include "sim/engine/calendar.h"
#include "sim/engine/window_plan.h"

namespace fabricsim::sim {

using ShardId = std::uint16_t;

class alignas(kCacheLine) Shard {
 public:
  explicit Shard(const WindowPlan& plan)
      : calendar{plan.group_of.size(), WindowPlan::kLargestRing}, work_of(plan.group_of.size()) {}
  virtual ~Shard() = default;

  // Runs its units' events that are in `window` and before `limit`. What they send to other shards
  // goes into the mail of this `side`, 0 or 1, while those may still be reading the other side.
  // Returns the next window that it knows to have events.
  virtual WindowNumber run_window(WindowNumber window, Time limit, std::size_t side) = 0;
  // Takes what `sender` has sent to this shard. Both must have run the window.
  virtual void collect_mail(const Shard& sender, std::size_t side) = 0;
  // The same between ranks. `receiver` is the ShardId that stands for another rank. A message has
  // the mail of all that rank's shards, and each shard here takes what is for its units.
  virtual void write_mail(ShardId receiver, std::size_t side, Message& message) const = 0;
  virtual void read_mail(MessageReader message) = 0;
  // While no shard runs and no mail waits: takes the unit's inboxes, and books all its events.
  virtual void adopt(UnitId unit, Shard& former_owner) = 0;

  Calendar calendar;
  Time last_event_time;
  bool left_events = false;  // A limit fell within a window, and before some of its events.
  // Counts of events, which each review of the split sets back to zero.
  std::vector<std::int64_t> work_of;  // By unit.
  std::int64_t work = 0;
};

}  // namespace fabricsim::sim
