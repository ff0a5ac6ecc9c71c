#include "traffic/traces/chakra_order.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <queue>
#include <span>
#include <utility>
#include <variant>

#include "sim/base/input_error.h"

namespace fabricsim::traffic {

namespace {

// The compute kernels so far that may feed a collective.
class FeedingKernels {
 public:
  void add(std::span<const TensorSpan> tensors, TaskId kernel) {
    last_ = {kernel};
    for (const TensorSpan& tensor : tensors) last_on_storage_[tensor.storage] = kernel;
  }

  // PyTorch makes NCCL's stream wait for all that the caller's stream has been given so far. That
  // is the stream of the last kernel, or of one that touched the collective's tensors.
  [[nodiscard]] std::vector<TaskId> of(std::span<const TensorSpan> tensors) const {
    std::vector<TaskId> kernels = last_;
    for (const TensorSpan& tensor : tensors) {
      const auto found = last_on_storage_.find(tensor.storage);
      if (found != last_on_storage_.end()) kernels.push_back(found->second);
    }
    return kernels;
  }

 private:
  std::vector<TaskId> last_;  // One at most.
  std::map<std::int64_t, TaskId> last_on_storage_;
};

}  // namespace

bool ChakraOrder::add(const ChakraNode& node, const Task& made) {
  const auto task = static_cast<TaskId>(nodes_.size());
  Node& added = nodes_.emplace_back();
  added.is_on_cpu = node.is_on_cpu();
  added.communicates = !std::holds_alternative<Compute>(made.action);
  const auto* const call = std::get_if<CollectiveCall>(&made.action);
  added.is_in_place = call == nullptr || !has_parts(call->request.collective);
  added.stream = node.gpu_stream();
  if (added.stream || node.name.starts_with("c10d::")) {
    append_tensors(node.input_values, added.tensors);
    append_tensors(node.output_values, added.tensors);
  }
  has_streams_ |= added.stream.has_value();
  is_from_pytorch_ |= node.is_from_pytorch;
  for (const std::uint64_t id : node.data_dependencies) data_needs_.push_back({id, task});
  for (const std::uint64_t id : node.control_dependencies) {
    if (id != node.id) control_needs_.push_back({id, task});
  }
  return task_of_.try_emplace(node.id, task).second;
}

void ChakraOrder::write_to(Script& script, ChakraOmissions& omissions) const {
  const std::vector<Script::Edge> edges = stated_edges(script, omissions);
  for (const Script::Edge& edge : edges) script.add(edge);
  if (has_streams_) add_stream_order(launch_order(edges), script, omissions);
}

std::vector<Script::Edge> ChakraOrder::stated_edges(const Script& script,
                                                    ChakraOmissions& omissions) const {
  std::vector<Script::Edge> edges;
  for (const auto& [id, task] : data_needs_) {
    if (!task_of_.contains(id)) {
      throw InputError{fmt::format("{}: depends on node {}, which is not in the file",
                                   script.place_of(task), id)};
    }
    edges.push_back({.from = task_of_.at(id), .to = task});
  }
  // In PyTorch's traces a control dependency is the caller, from which the converter has already
  // made the data dependencies.
  if (is_from_pytorch_ && !edges.empty()) return edges;
  for (const auto& [id, task] : control_needs_) {
    if (task_of_.contains(id)) {
      edges.push_back({.from = task_of_.at(id), .to = task});
    } else {
      omissions.count(Omission::missing_control_dependency);
    }
  }
  return edges;
}

// Returns the tasks in the order in which the CPU began or launched them: that of the file, as far
// as the dependencies allow, with each kernel right after its launcher. Tasks in a cycle are left
// out, and Script::seal() reports them.
std::vector<TaskId> ChakraOrder::launch_order(const std::vector<Script::Edge>& edges) const {
  std::vector<std::vector<TaskId>> followers(nodes_.size());
  std::vector<std::uint32_t> unmet(nodes_.size());
  for (const Script::Edge& edge : edges) {
    followers[edge.from].push_back(edge.to);
    ++unmet[edge.to];
  }
  using Turn = std::pair<bool, TaskId>;  // The flag is false for a kernel that has been launched.
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> ready;
  for (TaskId task = 0; task < nodes_.size(); ++task) {
    if (unmet[task] == 0) ready.emplace(true, task);
  }
  std::vector<TaskId> order;
  while (!ready.empty()) {
    order.push_back(ready.top().second);
    ready.pop();
    for (const TaskId next : followers[order.back()]) {
      if (--unmet[next] == 0) ready.emplace(nodes_[next].is_on_cpu, next);
    }
  }
  return order;
}

// Adds the waits that CUDA enforces and the converter leaves out. Each leads forward in `order`, so
// none makes a cycle.
void ChakraOrder::add_stream_order(const std::vector<TaskId>& order, Script& script,
                                   ChakraOmissions& omissions) const {
  std::map<std::optional<std::int64_t>, TaskId> last_on_stream;  // The CPU's key is empty.
  FeedingKernels feeding;
  std::vector<TensorSpan> of_launcher;
  PendingTensors pending;
  for (const TaskId task : order) {
    const Node& node = nodes_[task];
    if (!node.is_on_cpu && !node.stream) continue;
    const auto wait_for = [&](TaskId earlier) { script.add({.from = earlier, .to = task}); };
    const auto [last, is_first] = last_on_stream.try_emplace(node.stream, task);
    if (!is_first) wait_for(std::exchange(last->second, task));
    if (!node.stream) {
      if (!node.tensors.empty()) of_launcher = node.tensors;
      continue;
    }
    std::ranges::for_each(pending.take_overlapping(node.tensors, *node.stream), wait_for);
    if (!node.communicates) {
      feeding.add(node.tensors, task);
      continue;
    }
    // A collective's kernel may list only its input, where the call has its output too.
    std::vector<TensorSpan> tensors = std::exchange(of_launcher, {});
    std::ranges::for_each(pending.take_overlapping(tensors, *node.stream), wait_for);
    tensors.insert(tensors.end(), node.tensors.begin(), node.tensors.end());
    std::ranges::for_each(feeding.of(tensors), wait_for);
    pending.add(tensors, task);
    if (tensors.size() < (node.is_in_place ? 1 : 2)) omissions.count(Omission::unknown_readers);
  }
}

}  // namespace fabricsim::traffic
