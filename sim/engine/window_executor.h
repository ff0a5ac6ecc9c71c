// The fast way to run a model: window by window, on one thread or several.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "sim/engine/shard_of.h"
#include "sim/engine/sharded_executor.h"

namespace fabricsim::sim {

template <class Model>
class WindowExecutor final : public ShardedExecutor {
 public:
  // The model need have only the units of `share`. They move between threads as their loads change.
  WindowExecutor(Model& model, WindowPlan window_plan, Execution execution, ThreadTeam& team,
                 RankShare share = {})
      : ShardedExecutor{std::move(window_plan), execution, team, share},
        units_{model, std::vector<Agenda<Model>>(owners().size()),
               std::vector<EventHeap<Model>>(plan().groups.size())} {
    shard(0);
  }

  // Before the run: gives a unit a control event. Every rank is given all of them.
  void seed(Time time, UnitId unit, const Model::ControlEvent& control) {
    expect_event_at(time);
    if (owners()[unit] == 0) static_cast<ShardOf<Model>&>(shard(0)).seed(time, unit, control);
  }

 private:
  std::unique_ptr<Shard> make_shard(ShardId id, std::size_t most_shards) override {
    return std::make_unique<ShardOf<Model>>(id, most_shards, units_, plan(), owners());
  }

  UnitSet<Model> units_;
};

}  // namespace fabricsim::sim
