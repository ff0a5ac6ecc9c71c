// What each rank of a job does in one step: a graph of computes, collectives, sends and receives.
// A single collective, a model's training step and a trace all become one of these.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "traffic/collectives/collective.h"

namespace fabricsim::traffic {

using TaskId = std::uint32_t;

// The limit on the tasks of all scripts of a program together.
inline constexpr std::size_t kMaxTasks = 20'000'000;
inline constexpr std::int64_t kMaxRanks = 1 << 20;

// On a receive, these match every sender and every tag.
inline constexpr Rank kAnyRank = std::numeric_limits<Rank>::max();
inline constexpr std::int64_t kAnyTag = -1;

// A span of compute. The computes of one stream run one at a time, in the order in which they
// become ready.
struct Compute {
  Time duration;
  std::uint32_t stream = 0;
  bool is_for_experts = false;  // It is multiplied by RankSetup::expert_load.
};
// A rank's call of a collective.
struct CollectiveCall {
  Request request;
  std::uint32_t membership =
      0;  // Selects the group, as an index into the rank's RankSetup::memberships.
};
// One RDMA write, which needs no receive to be waiting. It is done when it is acknowledged.
struct Send {
  Bytes size;
  Rank to = 0;
  std::int64_t tag = 0;
};
struct Receive {
  Rank from = 0;
  std::int64_t tag = 0;

  [[nodiscard]] bool has_wildcard() const { return from == kAnyRank || tag == kAnyTag; }
};

struct Task {
  std::variant<Compute, CollectiveCall, Send, Receive> action;
  // The task's line or node id in the trace file. For a compute of a model, it is one more than its
  // index in Program::passes.
  std::uint64_t origin = 0;
};

// The dependency graph of the tasks that one rank runs. Ranks that do the same share one.
class Script {
 public:
  struct Edge {
    TaskId from = 0;
    TaskId to = 0;
    bool on_start = false;           // `to` waits only for `from` to start, and not to finish.
    std::uint32_t edges_to_end = 0;  // seal() sets it to edges_to(to), which saves looking that up.
  };

  // In error messages, `origin_prefix` comes before a task's origin.
  explicit Script(std::string origin_prefix = {}) : origin_prefix_{std::move(origin_prefix)} {}

  TaskId add(const Task& task);
  void add(const Edge& edge) { edges_.push_back(edge); }
  // Completes the script; nothing may be added afterwards. It chains the collectives of each group,
  // which then run one after another, as NCCL's calls on a communicator do. Throws InputError for a
  // cycle.
  void seal();

  [[nodiscard]] const std::vector<Task>& tasks() const { return tasks_; }
  [[nodiscard]] std::span<const Edge> edges_from(TaskId task) const {
    return std::span{edges_}.subspan(first_edge_[task], first_edge_[task + 1] - first_edge_[task]);
  }
  [[nodiscard]] bool has_edges_on_start() const { return has_edges_on_start_; }
  // Returns the number of dependencies that the task waits for.
  [[nodiscard]] std::uint32_t edges_to(TaskId task) const { return edges_to_[task]; }
  // Returns the collective calls on one of the rank's groups, in the order in which they run.
  [[nodiscard]] std::span<const TaskId> collectives_of(std::uint32_t membership) const {
    return membership < collectives_.size() ? collectives_[membership] : std::span<const TaskId>{};
  }
  [[nodiscard]] const CollectiveCall& collective_call(TaskId task) const {
    return std::get<CollectiveCall>(tasks_[task].action);
  }
  void resize_collective(TaskId task, Bytes size) {
    std::get<CollectiveCall>(tasks_[task].action).request.size = size;
  }
  // Returns where the trace defines a task, such as "ring.goal:12".
  [[nodiscard]] std::string place_of(TaskId task) const {
    return origin_prefix_ + std::to_string(tasks_[task].origin);
  }

 private:
  void index_edges();
  [[noreturn]] void refuse_cycle(std::span<const std::uint32_t> unmet) const;

  std::string origin_prefix_;
  std::vector<Task> tasks_;
  std::vector<Edge> edges_;
  std::vector<std::size_t> first_edge_;
  std::vector<std::uint32_t> edges_to_;
  bool has_edges_on_start_ = false;
  std::vector<std::vector<TaskId>> collectives_;
};

struct Program {
  struct Group {
    std::string kind;  // Such as "tensor". Times are reported by kind.
    std::vector<Rank> ranks;
  };
  // A rank's membership of a group: the group's index, and the rank's position within it.
  struct GroupMembership {
    std::uint32_t group;
    Rank place;
  };
  // Fills a place among the memberships that the rank's script never uses.
  static constexpr GroupMembership kNoGroup{std::numeric_limits<std::uint32_t>::max(), 0};
  // The script that one rank runs, and the groups that it belongs to.
  struct RankSetup {
    std::uint32_t script = 0;
    std::vector<GroupMembership> memberships{};
    double expert_load = 1;  // The tokens that its experts get, over the mean.
    bool times_passes = false;
  };

  // One microbatch's way through one chunk of a model.
  struct Pass {
    std::int64_t stage = 0;
    std::int64_t microbatch = 0;
    std::int64_t chunk = 0;
    bool is_backward = false;
  };

  std::vector<Script> scripts;
  std::vector<RankSetup> rank_setups;  // By rank.
  std::vector<Group> groups;
  std::vector<Pass> passes{};  // Each is timed on the first rank of its stage, in the first step.

  [[nodiscard]] Rank ranks() const { return static_cast<Rank>(rank_setups.size()); }
  [[nodiscard]] const Script& script_of(Rank rank) const {
    return scripts[rank_setups[rank].script];
  }

  [[nodiscard]] Time duration_on(Rank rank, const Compute& compute) const {
    if (!compute.is_for_experts) return compute.duration;
    return Time{std::llround(compute.duration.real() * rank_setups[rank].expert_load)};
  }

  // Adds a group, and appends it to each member's RankSetup::memberships.
  void add_group(std::string kind, std::vector<Rank> members);
  // Partitions all ranks into groups of `size`, whose members are `stride` apart.
  void add_strided_groups(const std::string& kind, Rank size, Rank stride);

  // Returns, for each kind of group, the smallest block size such that equal blocks of consecutive
  // ranks cover the job and split no group of that kind.
  [[nodiscard]] std::set<std::int64_t> block_sizes() const;
};

// Returns a program that runs one collective in each of `groups` groups. Rank r is in group r %
// `groups`.
Program single_collective(const Request& request, Rank ranks, Rank groups);

}  // namespace fabricsim::traffic
