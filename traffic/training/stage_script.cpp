#include "traffic/training/stage_script.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace fabricsim::traffic {
namespace {

using Tasks = std::vector<TaskId>;

void append(Tasks& tasks, const Tasks& more) {
  tasks.insert(tasks.end(), more.begin(), more.end());
}

class ScriptWriter {
 public:
  ScriptWriter(const TrainingSetup& setup, const RankGroups& groups, const StagePlan& plan,
               std::size_t first_pass)
      : first_pass_{first_pass},
        setup_{setup},
        groups_{groups},
        plan_{plan},
        most_tasks_{kMaxTasks / setup.pipeline},
        by_first_block_(plan.blocks.size()),
        by_last_block_(plan.blocks.size()) {
    using enum GroupRole;
    const std::int64_t replicas = groups.size_of(data) * groups.size_of(replica) / setup.context;
    for (const bool for_experts : {false, true}) {
      if (groups.size_of(shard_group(for_experts)) * groups.size_of(replica_group(for_experts)) ==
          1) {
        continue;
      }
      for (const Bucket& bucket :
           make_buckets(setup, replicas, plan.blocks, for_experts, most_tasks_)) {
        by_first_block_[bucket.first_block].push_back(bucket);
        by_last_block_[bucket.last_block].push_back(bucket);
      }
    }
  }

  Script write(bool holds_tied_embedding) && {
    if (gathers_before_use()) gathers_ = gather_for_next_use(0, {});
    for (std::size_t index = 0; index < plan_.actions.size(); ++index) add_action(index);
    end_step(holds_tied_embedding);
    script_.seal();
    return std::move(script_);
  }

 private:
  using Kind = Action::Kind;

  // One line of work.
  struct Lane {
    Tasks done;       // The end of its latest work.
    Tasks exchanges;  // The pipeline's messages for which its next work must also wait.

    [[nodiscard]] Tasks all() const {
      Tasks tasks = done;
      append(tasks, exchanges);
      return tasks;
    }
  };

  static GroupRole shard_group(bool for_experts) {
    return for_experts ? GroupRole::expert_data : GroupRole::data;
  }
  static GroupRole replica_group(bool for_experts) {
    return for_experts ? GroupRole::expert_replica : GroupRole::replica;
  }

  // Else a sharded optimizer gathers the weights at the end of the step.
  [[nodiscard]] bool gathers_before_use() const {
    return setup_.sharded_weights || (setup_.sharded_optimizer && setup_.overlap);
  }

  TaskId add(const Task& task, const Tasks& after) {
    if (script_.tasks().size() >= most_tasks_) throw too_many_operations();
    const TaskId id = script_.add(task);
    for (const TaskId earlier : after) script_.add({.from = earlier, .to = id});
    return id;
  }
  TaskId add_call(const Request& request, GroupRole group, const Tasks& after) {
    return add({.action = CollectiveCall{request, static_cast<std::uint32_t>(group)}}, after);
  }

  void add_action(std::size_t index) {
    const Action& action = plan_.actions[index];
    Lane& lane = lanes_[action.lane];
    const Request request = action.work.call.value_or(Request{});
    switch (action.kind) {
      case Kind::work:
        return add_work(action.work, first_pass_ + action.pass, lane);
      case Kind::send:
        if (overlaps_exchanges(setup_)) {
          add_call(request, action.work.group, lane.all());
        } else {
          // It is posted together with the receive that follows, and the stage waits for both.
          lane = {.done = lane.all(), .exchanges = {}};
          lane.exchanges = {add_call(request, action.work.group, lane.done)};
        }
        return;
      case Kind::receive:
        return lane.exchanges.push_back(
            add_call(request, action.work.group, overlaps_exchanges(setup_) ? Tasks{} : lane.done));
      case Kind::use_weights:
        return use_weights(index, lane);
      case Kind::reduce_gradients:
        if (!setup_.overlap && !regathers_weights(setup_)) return;
        append(lane.done, reduce(action.block, lane.done));
        return;
      case Kind::fork:
        lanes_[1] = lanes_[0];
        return;
      case Kind::join:
        return append(lanes_[0].done, lanes_[1].all());
    }
  }

  void add_work(const Work& work, std::size_t pass, Lane& lane) {
    Tasks after = lane.all();
    lane = {};
    if (work.call) lane.done.push_back(add_call(*work.call, work.group, after));
    if (work.flops == 0) return;
    const double picoseconds = work.flops / setup_.teraflops;
    if (picoseconds > kDay.real()) throw JobError{"one layer would compute for more than a day"};
    // The two lanes share one stream, which keeps the order in which its kernels were issued.
    if (latest_compute_ && std::ranges::count(after, *latest_compute_) == 0) {
      after.push_back(*latest_compute_);
    }
    lane.done.push_back(add({.action = Compute{.duration = Time{std::llround(picoseconds)},
                                               .is_for_experts = work.is_for_experts},
                             .origin = pass + 1},
                            after));
    latest_compute_ = lane.done.back();
  }

  // Returns the buckets that an action is the first of its pass to need.
  [[nodiscard]] std::span<const Bucket> needed_by(const Action& action) const {
    if (action.kind != Kind::use_weights) return {};
    return (action.is_backward ? by_last_block_ : by_first_block_)[action.block];
  }

  Tasks gather(std::span<const Bucket> buckets, const Tasks& after) {
    Tasks calls;
    for (const Bucket& bucket : buckets) {
      const GroupRole group = shard_group(bucket.is_for_experts);
      if (groups_.size_of(group) == 1) continue;
      calls.push_back(add_call(
          request_of(Collective::allgather, bucket.weights * setup_.model.activation_size.real()),
          group, after));
    }
    return calls;
  }

  Tasks gather_for_next_use(std::size_t from, const Tasks& after) {
    const auto next = std::ranges::find_if(
        plan_.actions.begin() + static_cast<std::ptrdiff_t>(from), plan_.actions.end(),
        [&](const Action& action) { return !needed_by(action).empty(); });
    return next == plan_.actions.end() || !setup_.overlap ? Tasks{}
                                                          : gather(needed_by(*next), after);
  }

  // A group's calls run in order, so to wait for its last is to wait for all.
  [[nodiscard]] Tasks last_of_each_group(const Tasks& calls) const {
    std::map<std::uint32_t, TaskId> last;
    for (const TaskId call : calls) last[script_.collective_call(call).membership] = call;
    Tasks tasks;
    for (const auto& [group, call] : last) tasks.push_back(call);
    return tasks;
  }

  // When one block has its weights, those of the next are asked for.
  void use_weights(std::size_t index, Lane& lane) {
    const std::span<const Bucket> buckets = needed_by(plan_.actions[index]);
    if (!gathers_before_use() || buckets.empty()) return;
    append(lane.done, last_of_each_group(setup_.overlap ? gathers_ : gather(buckets, lane.done)));
    gathers_ = gather_for_next_use(index + 1, lane.all());
  }

  // Begins the reductions of the buckets that a block completes. Returns those to wait for at once.
  Tasks reduce(std::size_t block, const Tasks& after) {
    Tasks calls;
    for (const Bucket& bucket : by_first_block_[block]) {
      const double bytes = bucket.weights * setup_.model.gradient_size.real();
      const GroupRole shard = shard_group(bucket.is_for_experts);
      const GroupRole replicas = replica_group(bucket.is_for_experts);
      Tasks latest = after;
      if (groups_.size_of(shard) > 1) {
        const Collective kind =
            setup_.is_sharded() ? Collective::reducescatter : Collective::allreduce;
        latest = {add_call(request_of(kind, bytes), shard, latest)};
      }
      if (groups_.size_of(replicas) > 1) {
        const double share = bytes / static_cast<double>(groups_.size_of(shard));
        latest = {add_call(request_of(Collective::allreduce, share), replicas, latest)};
      }
      append(calls, latest);
    }
    append(reductions_, calls);
    return setup_.overlap ? Tasks{} : calls;
  }

  void end_step(bool holds_tied_embedding) {
    const Tasks passes = lanes_[0].all();
    if (!setup_.overlap && !regathers_weights(setup_)) {
      for (std::size_t block = plan_.blocks.size(); block-- > 0;) reduce(block, passes);
    }
    Tasks gradients = passes;
    append(gradients, reductions_);
    if (holds_tied_embedding) {
      const double bytes = setup_.model.embedding() / static_cast<double>(setup_.tensor) *
                           setup_.model.gradient_size.real();
      gradients = {
          add_call(request_of(Collective::allreduce, bytes), GroupRole::embedding, gradients)};
    }
    if (!setup_.sharded_optimizer || gathers_before_use()) return;
    // An empty compute stands for all gradients, so that each AllGather has one dependency.
    const TaskId ready = add({.action = Compute{}}, gradients);
    for (const std::vector<Bucket>& buckets : by_first_block_) gather(buckets, {ready});
  }

  std::size_t first_pass_;
  const TrainingSetup& setup_;
  const RankGroups& groups_;
  const StagePlan& plan_;
  std::size_t most_tasks_;
  std::vector<std::vector<Bucket>> by_first_block_;
  std::vector<std::vector<Bucket>> by_last_block_;
  Script script_;
  std::array<Lane, 2> lanes_;
  std::optional<TaskId> latest_compute_;
  Tasks gathers_;  // Those that have been begun for the next use of weights.
  Tasks reductions_;
};

}  // namespace

Script write_stage_script(const TrainingSetup& setup, const RankGroups& groups,
                          const StagePlan& plan, std::int64_t stage, std::size_t first_pass) {
  const bool is_at_an_end = stage == 0 || stage + 1 == setup.pipeline;
  return ScriptWriter{setup, groups, plan, first_pass}.write(is_at_an_end &&
                                                             setup.stages_share_embedding());
}

}  // namespace fabricsim::traffic
