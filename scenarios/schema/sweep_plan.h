// The runs of a sweep: a grid of points, each with the same seeds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/schema/scenario.h"
#include "scenarios/yaml/layers.h"

namespace fabricsim::scenarios {

inline constexpr std::size_t kMaxSweepRuns = 1'000'000;

class SweepPlan {
 public:
  // `vary` holds lists. They add to the file's `sweep.vary`, or replace its values for their key.
  // `together` holds lists of varied keys, beside the file's `sweep.together`. Those of one list
  // take their first values together, then their second, and so on.
  SweepPlan(Value document, const std::vector<Override>& vary, std::optional<std::int64_t> seeds,
            const std::vector<Value>& together = {});

  // The varied keys, each with its list of values. The last changes fastest from point to point.
  [[nodiscard]] const std::vector<Override>& axes() const { return axes_; }
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::size_t points() const { return points_; }
  [[nodiscard]] std::size_t seeds() const { return seeds_; }
  // A run's number is its point's times seeds(), and its seed's offset.
  [[nodiscard]] std::size_t runs() const { return points_ * seeds_; }

  // Of each key, as YAML.
  [[nodiscard]] std::vector<std::string> values(std::size_t point) const;
  // Seeds count up from the scenario's own.
  [[nodiscard]] Scenario scenario(std::size_t point, std::size_t seed_offset) const;

 private:
  // Whether a later layer gives the key, or its alternative.
  [[nodiscard]] bool is_set_after(const std::string& key, const Origin& origin) const;
  // Whether the command line has taken this axis of the file out of the grid.
  [[nodiscard]] bool is_overridden(const Value& axis) const;
  void add_axes_of_file();
  void add_axis(Override axis);
  void tie_axes(const Value& keys);
  void check_distinct(std::size_t leader) const;
  void check_axis_not_masked(const Override& axis, const std::string& network) const;
  // For each axis, the position of a point's value on it.
  [[nodiscard]] std::vector<std::size_t> coordinates(std::size_t point) const;

  Value document_;
  std::vector<Override> axes_;
  std::vector<std::size_t> leader_of_;  // By axis: the first that it varies together with.
  std::size_t points_ = 1;
  std::size_t seeds_ = 1;
};

}  // namespace fabricsim::scenarios
