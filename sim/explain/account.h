// Adds up what one step lost, by cause and place.
#pragma once

#include <map>
#include <vector>

#include "sim/api/cause_rules.h"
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

  // Returns what the rules claim for delays. For an unfinished step, that is all that can be said.
  [[nodiscard]] Time claimed() const;
  // Shares the time by which `step` exceeds its ideal among the causes, and calls the rest
  // unexplained. The claims are divided by `rounds`.
  std::vector<Findings::Loss> close(Places& places, Findings::Step& step, double rounds = 1);
  // For a sample: gives each cause all that it claims, and sets the step's ideal time to what the
  // delays leave.
  std::vector<Findings::Loss> close_as_claimed(Places& places, Findings::Step& step);

  // After close(): returns the legs of the path, or those that lost most if it is long.
  [[nodiscard]] std::vector<Findings::Leg> legs(const Recording& recording) const;

 private:
  using Key = std::pair<CauseKind, PortIndex>;
  struct Sum {
    double lost_ps = 0;
    Share largest;
    std::optional<std::uint32_t> place;
  };
  // What a leg lost to delays, or to travel.
  struct Part {
    double lost_ps = 0;
    double largest_ps = 0;
    std::optional<Key> main_cause;
  };
  struct Shown {
    Leg leg;
    Part delays{};
    Part travel{};
  };

  [[nodiscard]] Claims claims(double rounds) const;
  // Charges each kind's places with their claims, times `granted_`.
  std::vector<Findings::Loss> charge(Places& places, const Findings::Step& step, double rounds);

  std::map<Key, Sum> sums_;
  std::vector<Shown> shown_;
  std::int64_t legs_ = 0;
  double transfer_ps_ = 0;
  std::map<CauseKind, double> granted_;  // The share of each kind's claim that stands.
};

}  // namespace fabricsim::sim
