// What a server notes so that a critical path can be traced (sim/explain/). Whatever a job does,
// it does in the handler of the last thing that it waited for: that thing released it.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "sim/base/random.h"
#include "sim/base/units.h"

namespace fabricsim::sim {

// One end of something that a job can wait for. Both ends have the same kind, subject and number.
struct Mark {
  enum class Kind : std::uint8_t {
    nothing,
    // The subject is a connection.
    data,
    clear_to_send,
    ack,  // Its other end is that of the data.
    // The subject is a GPU, which computed for longer than usual.
    overrun,
  };

  Time at;
  std::uint32_t subject = 0;
  std::uint32_t number : 29;  // Counts those of its kind and subject, and wraps.
  Kind kind : 3;

  static Mark of(Kind kind, Time at, std::uint32_t subject, std::int64_t count) {
    Mark mark{};
    mark.at = at;
    mark.subject = subject;
    mark.number = count & ((1 << 29) - 1);
    mark.kind = kind;
    return mark;
  }
};

struct Footprint {
  Mark start{};
  Mark released_by{};
  std::int64_t amount = 0;  // Bytes of data, or picoseconds of an overrun.
};

struct Trail {
  std::deque<Footprint> footprints;  // In order of time.
  // The two ends of those messages through NICs whose draw is at most `highest_draw`.
  struct Send {
    Mark start;
    Bytes size;
  };
  std::vector<Send> sampled_sends;
  std::vector<Mark> sampled_arrivals;
  std::uint64_t highest_draw = 0;
  std::uint32_t first_connection = 0;  // The number of the network's first, in the whole run.
  std::int64_t overruns = 0;

  // For an EvenSample. Both ends of a message have the same draw, and no two messages of a run do.
  [[nodiscard]] std::uint64_t draw_of(const Mark& end) const {
    return scramble(~((std::uint64_t{first_connection + end.subject} << 32) | end.number));
  }
};

}  // namespace fabricsim::sim
