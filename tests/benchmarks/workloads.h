// What the benchmark runs, and how each is measured.
#pragma once

#include <map>
#include <set>
#include <string>

namespace fabricsim::testing {

struct Measurement {
  std::string skipped{};  // Why, if it was.
  bool timed_out = false;
  double cpu_seconds = 0;
  double wall_seconds = 0;
  double peak_mib = 0;
  double hops = 0;  // Zero if steps were reused: they never count towards a hop rate.
  double instructions = 0;
  std::string digest{};

  [[nodiscard]] double hop_rate() const { return hops / cpu_seconds; }
};

using Measurements = std::map<std::string, Measurement>;

// Runs the named workloads of workloads.cpp in turn, the short ones five times, and keeps the
// fastest of each. Throws if one does not do its work.
Measurements measure(const std::set<std::string>& names);

}  // namespace fabricsim::testing
