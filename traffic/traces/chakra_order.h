// Works out what each node of one rank's Chakra trace waits for (docs/guide/traces.md).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "traffic/programs/program.h"
#include "traffic/traces/chakra_file.h"
#include "traffic/traces/chakra_omissions.h"
#include "traffic/traces/chakra_tensors.h"

namespace fabricsim::traffic {

class ChakraOrder {
 public:
  // Takes note of a node and the task `made` of it, which is the script's next. Returns false if
  // its id is taken.
  bool add(const ChakraNode& node, const Task& made);
  [[nodiscard]] bool empty() const { return nodes_.empty(); }
  // Counts the data dependencies that the file states.
  [[nodiscard]] std::int64_t stated_dependencies() const { return std::ssize(data_needs_); }

  // Adds all dependencies to the script. Throws InputError.
  void write_to(Script& script, ChakraOmissions& omissions) const;

 private:
  struct Node {
    bool is_on_cpu = false;
    bool communicates = false;
    std::optional<std::int64_t> stream;  // Only PyTorch's traces have it, and only on the GPU.
    std::vector<TensorSpan>
        tensors;  // Of a kernel, or of a call of c10d, which launches a collective.
    bool is_in_place = false;
  };
  struct Need {
    std::uint64_t id;
    TaskId task;
  };

  [[nodiscard]] std::vector<Script::Edge> stated_edges(const Script& script,
                                                       ChakraOmissions& omissions) const;
  [[nodiscard]] std::vector<TaskId> launch_order(const std::vector<Script::Edge>& edges) const;
  void add_stream_order(const std::vector<TaskId>& order, Script& script,
                        ChakraOmissions& omissions) const;

  std::vector<Node> nodes_;  // By task.
  std::unordered_map<std::uint64_t, TaskId> task_of_;
  std::vector<Need> data_needs_;
  std::vector<Need> control_needs_;
  bool has_streams_ = false;
  bool is_from_pytorch_ = false;
};

}  // namespace fabricsim::traffic
