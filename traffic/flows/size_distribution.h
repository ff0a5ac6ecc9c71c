// A distribution of flow sizes, as points of its CDF with straight lines between them.
#pragma once

#include <filesystem>
#include <vector>

#include "sim/base/units.h"

namespace fabricsim::traffic {

class SizeDistribution {
 public:
  explicit SizeDistribution(Bytes only)
      : points_{{.bytes = only.real(), .share = 0}, {.bytes = only.real(), .share = 1}} {}
  // Reads rows of a size and a cumulative percentage, as HPCC's simulator does. Throws InputError.
  explicit SizeDistribution(const std::filesystem::path& path);

  [[nodiscard]] double mean() const;
  // Returns the inverse of the CDF at `share`, which is in [0, 1). The result is at least one byte.
  [[nodiscard]] Bytes quantile(double share) const;

 private:
  struct Point {
    double bytes;
    double share;
  };
  std::vector<Point> points_;
};

}  // namespace fabricsim::traffic
