// Turns requests into channels, and keeps both, so that groups of one shape share them.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <vector>

#include "traffic/collectives/algorithm.h"
#include "traffic/volume.h"

namespace fabricsim::traffic {

struct CallPlan {
  Call call;
  std::vector<const Channel*> channels;
  Volume volume;
  // No fabric finishes the call sooner (docs/model/collectives.md).
  Time ideal;
};

class Planner {
 public:
  explicit Planner(Method method) : method_{std::move(method)} {}

  [[nodiscard]] const Method& method() const { return method_; }

  // What these return lasts as long as the planner. plan() takes a shape that keep() returned, and
  // throws JobError.
  const Shape& keep(const Shape& shape) { return *shapes_.insert(shape).first; }
  const CallPlan& plan(const Request& request, const Shape& shape);

 private:
  std::span<const double> skewed_shares(Rank ranks);

  Method method_;
  std::set<Shape> shapes_;
  // By shape, algorithm, whether every pair of ranks is linked, and number.
  std::map<std::tuple<const Shape*, const Algorithm*, bool, std::int64_t>, std::unique_ptr<Channel>>
      channels_;
  std::map<std::pair<const Shape*, Request>, CallPlan> plans_;
  std::map<Rank, std::vector<double>> shares_;
};

}  // namespace fabricsim::traffic
