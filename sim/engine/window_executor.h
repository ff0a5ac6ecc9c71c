// The fast way to run a model: window by window, on one thread or several.
#pragma once

#include <memory>
#include <utility>

#include "sim/engine/shard_of.h"
#include "sim/engine/sharded_executor.h"

namespace fabricsim::sim {

template <class Model>
class WindowExecutor final : public ShardedExecutor {
 public:
  WindowExecutor(Model& model, WindowPlan window_plan, Execution execution = {})
      : ShardedExecutor{std::move(window_plan), execution},
        units_{model, std::vector<Agenda<Model>>(owners().size()),
               std::vector<EventHeap<Model>>(plan().groups.size())} {}

  // Before the run: gives a unit a message.
  void seed(Time time, UnitId unit, const Model::ControlEvent& message) {
    static_cast<ShardOf<Model>&>(shard(owners()[unit])).seed(time, unit, message);
  }

 private:
  std::unique_ptr<Shard> make_shard(ShardId id, std::size_t most_shards) override {
    return std::make_unique<ShardOf<Model>>(id, most_shards, units_, plan(), owners());
  }

  Units<Model> units_;
};

}  // namespace fabricsim::sim
