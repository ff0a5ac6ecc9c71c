// The fast way to run a model: window by window, on one thread or several.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "sim/engine/shard_of.h"
#include "sim/engine/sharded_executor.h"

namespace fabricsim::sim {

template <class Model>
class WindowExecutor final : public ShardedExecutor {
 public:
  // Runs one model, whose units move between threads as their loads change.
  WindowExecutor(Model& model, WindowPlan window_plan, Execution execution, ThreadTeam& team)
      : ShardedExecutor{std::move(window_plan), execution, team, {}} {
    add_unit_set(model);
  }

  // Runs several models that have split one set of units among them: unit u exists only in
  // models[fixed_owners[u]]. Their shards share nothing but mail.
  WindowExecutor(std::span<Model* const> models, WindowPlan window_plan,
                 std::vector<ShardId> fixed_owners, ThreadTeam& team)
      : ShardedExecutor{std::move(window_plan), {}, team, std::move(fixed_owners)} {
    for (Model* const model : models) add_unit_set(*model);
    shard(std::ranges::max(owners()));
  }

  // Before the run: gives a unit a control event.
  void seed(Time time, UnitId unit, const Model::ControlEvent& control) {
    static_cast<ShardOf<Model>&>(shard(owners()[unit])).seed(time, unit, control);
  }

 private:
  void add_unit_set(Model& model) {
    unit_sets_.push_back({model, std::vector<Agenda<Model>>(owners().size()),
                          std::vector<EventHeap<Model>>(plan().groups.size())});
  }

  std::unique_ptr<Shard> make_shard(ShardId id, std::size_t most_shards) override {
    UnitSet<Model>& units = unit_sets_[unit_sets_.size() > 1 ? id : 0];
    return std::make_unique<ShardOf<Model>>(id, most_shards, units, plan(), owners());
  }

  std::deque<UnitSet<Model>> unit_sets_;
};

}  // namespace fabricsim::sim
