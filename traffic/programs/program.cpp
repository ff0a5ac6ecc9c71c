#include "traffic/programs/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <queue>
#include <string_view>

#include "sim/base/input_error.h"

namespace fabricsim::traffic {

TaskId Script::add(const Task& task) {
  tasks_.push_back(task);
  return static_cast<TaskId>(tasks_.size() - 1);
}

void Script::index_edges() {
  std::ranges::stable_sort(edges_, {}, &Edge::from);
  first_edge_.assign(tasks_.size() + 1, 0);
  edges_to_.assign(tasks_.size(), 0);
  for (const Edge& edge : edges_) {
    ++first_edge_[edge.from + 1];
    ++edges_to_[edge.to];
  }
  for (Edge& edge : edges_) edge.edges_to_end = edges_to_[edge.to];
  has_edges_on_start_ = std::ranges::any_of(edges_, &Edge::on_start);
  std::partial_sum(first_edge_.begin(), first_edge_.end(), first_edge_.begin());
}

void Script::seal() {
  index_edges();
  // Sorts the tasks topologically, taking the lowest ready id first. That orders each group's
  // collectives, and finds any cycle.
  std::vector<std::uint32_t> unmet = edges_to_;
  std::priority_queue<TaskId, std::vector<TaskId>, std::greater<>> ready;
  for (TaskId task = 0; task < tasks_.size(); ++task) {
    if (unmet[task] == 0) ready.push(task);
  }
  while (!ready.empty()) {
    const TaskId task = ready.top();
    ready.pop();
    if (const auto* join = std::get_if<CollectiveCall>(&tasks_[task].action)) {
      collectives_.resize(std::max<std::size_t>(collectives_.size(), join->membership + 1));
      collectives_[join->membership].push_back(task);
    }
    for (const Edge& edge : edges_from(task)) {
      if (--unmet[edge.to] == 0) ready.push(edge.to);
    }
  }
  if (std::ranges::count(unmet, 0) < std::ssize(unmet)) refuse_cycle(unmet);

  for (const std::vector<TaskId>& joins : collectives_) {
    for (std::size_t i = 1; i < joins.size(); ++i) add({.from = joins[i - 1], .to = joins[i]});
  }
  index_edges();
}

// Each task that never became ready waits for another such task, so walking back from one must end
// in a cycle.
void Script::refuse_cycle(std::span<const std::uint32_t> unmet) const {
  constexpr std::size_t kMostShown = 8;
  std::vector<TaskId> awaited(tasks_.size());
  TaskId task = 0;
  for (const Edge& edge : edges_) {
    if (unmet[edge.from] == 0) continue;
    awaited[edge.to] = edge.from;
    task = edge.to;
  }
  for (std::size_t turn = 0; turn < tasks_.size(); ++turn) task = awaited[task];
  std::string cycle;
  TaskId next = task;
  for (std::size_t shown = 0; shown == 0 || (next != task && shown < kMostShown); ++shown) {
    cycle += fmt::format("{} -> ", tasks_[next].origin);
    next = awaited[next];
  }
  throw InputError{
      fmt::format("{}: is in a cycle of dependencies, in which each waits for the next: {}{}{}",
                  place_of(task), cycle, next == task ? "" : "... -> ", tasks_[task].origin)};
}

void Program::add_group(std::string kind, std::vector<Rank> members) {
  for (Rank place = 0; place < members.size(); ++place) {
    rank_setups[members[place]].memberships.push_back(
        {.group = static_cast<std::uint32_t>(groups.size()), .place = place});
  }
  groups.push_back({.kind = std::move(kind), .ranks = std::move(members)});
}

void Program::add_strided_groups(const std::string& kind, Rank size, Rank stride) {
  for (Rank first = 0; first < ranks(); ++first) {
    if (first / stride % size != 0) continue;
    std::vector<Rank> members(size);
    for (Rank place = 0; place < size; ++place) members[place] = first + (place * stride);
    add_group(kind, std::move(members));
  }
}

std::set<std::int64_t> Program::block_sizes() const {
  std::map<std::string_view, std::vector<std::ranges::minmax_result<Rank>>> extents_by_kind;
  for (const Group& group : groups) {
    extents_by_kind[group.kind].push_back(std::ranges::minmax(group.ranks));
  }
  std::set<std::int64_t> sizes;
  for (const auto& [kind, extents] : extents_by_kind) {
    Rank size = 1;
    const auto is_cut = [&](const auto& extent) { return extent.min / size != extent.max / size; };
    while (ranks() % size != 0 || std::ranges::any_of(extents, is_cut)) ++size;
    sizes.insert(size);
  }
  return sizes;
}

Program single_collective(const Request& request, Rank ranks, Rank groups) {
  Program program;
  Script& script = program.scripts.emplace_back();
  script.add(Task{.action = CollectiveCall{.request = request}});
  script.seal();
  program.rank_setups.resize(ranks);
  program.add_strided_groups("all", ranks / groups, groups);
  return program;
}

}  // namespace fabricsim::traffic
