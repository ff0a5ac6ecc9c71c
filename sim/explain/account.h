// Adds up what one step lost, by cause and place.
#pragma once

#include <map>
#include <vector>

#include "sim/explain/places.h"

namespace fabricsim::sim {

class Account {
 public:
  // Adds the critical path, or a part of it, with the shares of its legs.
  void add_path(const Places& places, std::span<const Leg> legs, std::span<const Share> shares);
  // Adds time that was lost off the path that is shown.
  void add_share(const Places& places, const Share& share);
  void add_transfer_time(double picoseconds) { transfer_ps_ += picoseconds; }
  // Shows these legs, whose shares have been added already.
  void show_path(const Places& places, std::span<const Leg> legs, std::span<const Share> shares);

  // Scales the losses down to fit above `least`, drops the kinds that are too small to tell from
  // ordinary queueing, and sets the step's ideal time. All is divided by `rounds`.
  std::vector<Findings::Loss> close(Places& places, Findings::Step& step, Time least,
                                    double rounds = 1);

  // After close(): returns the legs of the path, or those that lost most if it is long.
  [[nodiscard]] std::vector<Findings::Leg> legs(const Recording& recording) const;

 private:
  using Key = std::pair<CauseKind, PortIndex>;
  struct Sum {
    double lost_ps = 0;
    Share largest;
    std::optional<std::uint32_t> place;
  };
  struct Shown {
    Leg leg;
    double lost_ps = 0;
    std::optional<Key> main_cause;
  };

  std::map<Key, Sum> sums_;
  std::vector<Shown> shown_;
  std::int64_t legs_ = 0;
  double transfer_ps_ = 0;
  double scale_ = 1;
};

}  // namespace fabricsim::sim
