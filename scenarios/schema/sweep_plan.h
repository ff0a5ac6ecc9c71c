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
  // Each value of `vary` is a list. It adds an axis to the file's `sweep.vary`, or replaces the
  // file's values for its key. Each item of `together` lists varied keys, as the file's
  // `sweep.together` does. The keys of one list take their first values together, then their
  // second, and so on.
  SweepPlan(Value document, const std::vector<Override>& vary, std::optional<std::int64_t> seeds,
            const std::vector<Value>& together = {});

  // Returns the varied keys, each with its values. The last changes fastest from point to point.
  [[nodiscard]] const std::vector<Override>& axes() const { return axes_; }
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::size_t points() const { return points_; }
  [[nodiscard]] std::size_t seeds() const { return seeds_; }
  // Runs are numbered as point * seeds() + seed offset.
  [[nodiscard]] std::size_t runs() const { return points_ * seeds_; }

  // Returns the value of each varied key at a point, as YAML.
  [[nodiscard]] std::vector<std::string> values(std::size_t point) const;
  // Returns the scenario of one run. Its seed is the scenario's own plus `seed_offset`.
  [[nodiscard]] Scenario scenario(std::size_t point, std::size_t seed_offset) const;

 private:
  // Returns whether a layer later than `origin` gives the key or its alternative.
  [[nodiscard]] bool is_set_after(const std::string& key, const Origin& origin) const;
  // Returns whether --set has fixed the key of this axis of the file, which removes the axis.
  [[nodiscard]] bool is_overridden(const Value& axis) const;
  void add_axes_of_file();
  void add_axis(Override axis);
  void tie_axes(const Value& keys);
  void check_distinct(std::size_t leader) const;
  void check_axis_not_masked(const Override& axis, const std::string& network) const;
  // Returns, for each axis, the index of the point's value.
  [[nodiscard]] std::vector<std::size_t> coordinates(std::size_t point) const;

  Value document_;
  std::vector<Override> axes_;
  // Maps each axis to the first axis of those that it varies together with, which may be itself.
  std::vector<std::size_t> leader_of_;
  std::size_t points_ = 1;
  std::size_t seeds_ = 1;
};

}  // namespace fabricsim::scenarios
