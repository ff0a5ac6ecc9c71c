// The amount of traffic that a job will send, as known before the run.
#pragma once

#include <cstdint>

namespace fabricsim::traffic {

inline constexpr std::int64_t kMaxConnections = 1 << 24;

// `through_nics` and `through_scale_up` count payload bytes.
struct Volume {
  double through_nics = 0;
  double through_scale_up = 0;
  double messages = 0;       // An estimate.
  double from_switches = 0;  // The part of `through_nics` that aggregation nodes send (SHARP).

  void add(const Volume& other, double times) {
    through_nics += other.through_nics * times;
    through_scale_up += other.through_scale_up * times;
    messages += other.messages * times;
    from_switches += other.from_switches * times;
  }
};

}  // namespace fabricsim::traffic
