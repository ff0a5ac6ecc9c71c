// Streams that share links by weighted max-min fairness, without packets.
//
// A stream is the part of a transfer in which its bytes move. All of its connections advance
// together, at one speed. No speed is ever solved for the whole fabric. Each link knows what the
// streams on it use, and a stream takes the lowest speed that any of its links offers it, as in the
// distributed algorithm of Charny, Clark and Jain (1995). When that changes a full link, the others
// on it look again.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <queue>
#include <span>
#include <vector>

#include "sim/base/units.h"
#include "sim/sampling/link_map.h"

namespace fabricsim::sim {

// What a stream meets on the worst of its links.
enum class Crowding : std::uint8_t {
  none,
  light,        // Other streams, which leave room for it.
  own_kind,     // The link is full, with only streams of its kind or with itself alone.
  other_kinds,  // The link is full, and has streams of other kinds too.
};
inline constexpr std::size_t kCrowdings = 4;

inline bool is_full(Crowding crowding) { return crowding >= Crowding::own_kind; }

struct Stream {
  std::span<const Demand> demands;
  double alone_ps = 1;     // It is never faster than this.
  std::uint64_t kind = 0;  // A hash.
  // By Crowding: how many times longer than by its fair share it takes. It holds its share for all
  // that time. This is where what packets do beyond fair sharing comes in.
  std::array<double, kCrowdings> factors{1, 1, 1, 1};
  // If so, a factor below 1 only raises its claim on full links. That is for a long stream, which
  // would else outrun
  // its links by the error of a short sample.
  bool keeps_to_links = false;
  double work = 1;  // The share of the whole stream that is to be sent.
};

// How a stream went.
struct StreamHistory {
  std::array<double, kCrowdings> work{};  // This and the next are by Crowding.
  std::array<double, kCrowdings> picoseconds{};

  [[nodiscard]] double all_work() const { return std::reduce(work.begin(), work.end()); }
  // Returns the worst crowding that it had for a good part of its time.
  [[nodiscard]] Crowding main_crowding() const {
    const double least = 0.15 * std::reduce(picoseconds.begin(), picoseconds.end());
    const auto [none, light, own_kind, other_kinds] = picoseconds;
    if (own_kind + other_kinds > least) {
      return own_kind >= other_kinds ? Crowding::own_kind : Crowding::other_kinds;
    }
    return light > least ? Crowding::light : Crowding::none;
  }
  // Returns the sum of `amounts` over the crowdings that count as one with the main one.
  [[nodiscard]] double in_main_crowding(const std::array<double, kCrowdings>& amounts) const {
    const Crowding main = main_crowding();
    return is_full(main) ? amounts[2] + amounts[3] : amounts[static_cast<std::size_t>(main)];
  }
};

class LinkSharing {
 public:
  using Slot = std::uint32_t;

  // A stream looks at its links about `looks` times in its life at most. A new speed counts from
  // the change that caused it, so few looks cost little accuracy.
  LinkSharing(std::size_t links, double looks) : links_(links), looks_{looks} {}

  // step() will report the stream when it has `mark` of its work left. Its demands must outlive it.
  Slot start(Time now, const Stream& stream, double mark);
  // For a stream that step() has just reported: sets its next mark.
  void go_on(Slot slot, double mark);
  // Frees the slot for another stream.
  StreamHistory stop(Time now, Slot slot);

  // Returns kEndOfTime if there is no stream.
  Time next_time();
  // Handles the event at next_time(). Returns the stream that has reached its mark, if any.
  std::optional<Slot> step();

 private:
  static constexpr LinkId kNoLink = std::numeric_limits<LinkId>::max();

  struct Watcher {
    Slot slot = 0;
    std::uint32_t life = 0;
  };
  // Loads are shares of the link's time.
  struct Link {
    double offered = 0;       // The load if each stream had the speed that it has alone.
    double weight = 0;        // Of all streams.
    double bound_weight = 0;  // Of the streams that this link holds back.
    double other_load = 0;    // Of the rest.
    std::uint64_t kinds = 0;  // The sum of the streams' kinds.
    std::uint64_t woken = 0;  // When the watchers were last woken, by `ticks_`.
    std::uint32_t streams = 0;
    std::vector<Watcher> watchers;
  };
  // Speeds are shares of the whole stream per picosecond.
  struct Running {
    Stream stream;     // Its `work` is what was left at `since`.
    double claim = 1;  // It multiplies the weights of its demands.
    double mark = 0;
    double speed = 0;
    LinkId bottleneck = kNoLink;
    Crowding crowding = Crowding::none;
    Time since{};
    Time looked_at{};
    std::optional<Time> changed_at{};  // Set if its links have changed since it looked, or may.
    Time due{};                        // The time of its one valid event.
    std::uint64_t watched = 0;         // When it last joined its links' watchers, by `ticks_`.
    std::uint32_t life = 0;            // Counts the streams that have had this slot.
    std::uint32_t event = 0;           // Counts its events. Only the last is valid.
    StreamHistory history{};
  };
  struct Event {
    Time time;
    Slot slot = 0;
    std::uint32_t number = 0;

    auto operator<=>(const Event&) const = default;
  };
  struct Use {
    double speed = 0;
    LinkId bottleneck = kNoLink;
    double claim = 1;
  };
  struct Offer {
    double speed = 0;
    LinkId bottleneck = kNoLink;
    Crowding crowding = Crowding::none;
  };

  static void advance(Running& running, Time now);
  // `use` is a Use or a Running.
  static void count_use(const auto& use, const Demand& demand, Link& link, double sign);
  [[nodiscard]] Offer lowest_offer(const Running& running) const;
  // Takes the lowest offer. Returns whether that has changed the stream's speed.
  bool look(Time now, Slot slot);
  [[nodiscard]] Time between_looks(const Running& running) const;
  // Schedules the stream's next event. If a change of its links is expected, it looks again soon,
  // and what it finds counts from then. Otherwise it watches its links.
  void plan_next(Time now, Slot slot, std::optional<Time> expected_change);
  void watch(Link& link, Slot slot);
  void wake_watchers(Time now, Link& link);
  void schedule(Time time, Slot slot);

  std::vector<Link> links_;
  double looks_;
  std::vector<Running> streams_;
  std::vector<Slot> free_slots_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::uint64_t ticks_ = 0;
};

}  // namespace fabricsim::sim
