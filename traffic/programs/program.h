// What each rank of a job does in one step: a graph of computes, collectives, sends and receives.
// A single collective, a model's training step and a trace all become one of these.
#pragma once

#include <limits>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "traffic/collectives/collective.h"

namespace fabricsim::traffic {

using TaskId = std::uint32_t;

// Over all scripts of a program.
inline constexpr std::size_t kMaxTasks = 20'000'000;
inline constexpr std::int64_t kMaxRanks = 1 << 20;

// On a receive, these match every sender and every tag.
inline constexpr Rank kAnyRank = std::numeric_limits<Rank>::max();
inline constexpr std::int64_t kAnyTag = -1;

// Those of one stream run one at a time, in the order in which they become ready.
struct Compute {
  Time duration;
  std::uint32_t stream = 0;
};
struct Join {
  Request request;
  std::uint32_t seat = 0;  // Into the rank's Role::seats.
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
  std::variant<Compute, Join, Send, Receive> action;
  std::uint64_t origin = 0;  // Its line or id in the file.
};

// The tasks of one rank, or of many that do alike.
class Script {
 public:
  struct Edge {
    TaskId from = 0;
    TaskId to = 0;
    bool on_start = false;  // `to` waits only for `from` to start, and not to finish.
  };

  // A task's origin follows `origin_prefix` in messages.
  explicit Script(std::string origin_prefix = {}) : origin_prefix_{std::move(origin_prefix)} {}

  TaskId add(const Task& task);
  void add(const Edge& edge) { edges_.push_back(edge); }
  // Ends the building. Joins of one seat then follow one another, as NCCL's calls on a communicator
  // do. Throws InputError for a cycle.
  void seal();

  [[nodiscard]] const std::vector<Task>& tasks() const { return tasks_; }
  [[nodiscard]] std::span<const Edge> edges_from(TaskId task) const {
    return std::span{edges_}.subspan(first_edge_[task], first_edge_[task + 1] - first_edge_[task]);
  }
  [[nodiscard]] std::uint32_t edges_to(TaskId task) const { return edges_to_[task]; }
  // The joins of a seat, in their order.
  [[nodiscard]] std::span<const TaskId> joins_of(std::uint32_t seat) const {
    return seat < joins_.size() ? joins_[seat] : std::span<const TaskId>{};
  }
  [[nodiscard]] const Join& join(TaskId task) const { return std::get<Join>(tasks_[task].action); }
  void resize_join(TaskId task, Bytes size) {
    std::get<Join>(tasks_[task].action).request.size = size;
  }
  // Such as "ring.goal:12".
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
  std::vector<std::vector<TaskId>> joins_;
};

struct Program {
  struct Group {
    std::string kind;  // Such as "tensor". Times are reported by kind.
    std::vector<Rank> ranks;
  };
  struct Seat {
    std::uint32_t group = 0;
    Rank place = 0;
  };
  struct Role {
    std::uint32_t script = 0;
    std::vector<Seat> seats{};
  };

  std::vector<Script> scripts;
  std::vector<Role> roles;  // By rank.
  std::vector<Group> groups;

  [[nodiscard]] Rank ranks() const { return static_cast<Rank>(roles.size()); }
  [[nodiscard]] const Script& script_of(Rank rank) const { return scripts[roles[rank].script]; }

  // Gives each of the ranks its next seat.
  void add_group(std::string kind, std::vector<Rank> members);
  // Parts all ranks into groups of `size`, whose members are `stride` apart.
  void add_strided_groups(const std::string& kind, Rank size, Rank stride);

  // For each kind of group: the fewest consecutive ranks into which the job can be cut, from rank 0
  // on, without cutting a group of that kind.
  [[nodiscard]] std::set<std::int64_t> block_sizes() const;
};

// One collective in each of `groups` groups, which take the ranks in turn.
Program single_collective(const Request& request, Rank ranks, Rank groups);

}  // namespace fabricsim::traffic
