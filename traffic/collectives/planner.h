// Turns requests into channels, and keeps both, so that groups of one shape share them.
#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "traffic/collectives/algorithm.h"
#include "traffic/volume.h"

namespace fabricsim::traffic {

struct CallPlan {
  Call call;
  const Graphs* graphs = nullptr;  // Those of its group.
  std::vector<const Channel*> channels;
  Volume volume;
  // No fabric finishes the call sooner (docs/model/collectives.md).
  Time ideal;
};

// Returns about how many messages a link carries in a call. Its load must not be zero.
double messages_on(const Channel& channel, const Call& call, std::uint32_t id);
Volume volume_of(const CallPlan& plan);

class Planner {
 public:
  explicit Planner(Method method) : method_{std::move(method)} {}

  [[nodiscard]] const Method& method() const { return method_; }

  // What these return lasts as long as the planner. plan() takes a shape that keep() returned, and
  // throws JobError.
  const Shape& keep(const Shape& shape);
  const CallPlan& plan(const Request& request, const Shape& shape);

 private:
  std::span<const double> skewed_shares(Rank ranks);

  Method method_;
  std::map<Shape, Graphs> shapes_;
  // By shape, algorithm, and number. For sends and receives also by collective and channels per
  // peer.
  std::map<std::tuple<const Shape*, const Algorithm*, std::int64_t, Collective, std::int64_t>,
           std::unique_ptr<Channel>>
      channels_;
  std::map<std::pair<const Shape*, Request>, CallPlan> plans_;
  std::map<Rank, std::vector<double>> shares_;
};

}  // namespace fabricsim::traffic
