#include "traffic/traces/chakra_omissions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string_view>

#include "sim/base/text_file.h"

namespace fabricsim::traffic {

void ChakraOmissions::look_at(const ChakraNode& node) {
  constexpr std::size_t kMostNamed = 12;
  if (node.microseconds == 0 && node.tensor_size > 0) {
    if (node.type == ChakraNode::kLoad || node.type == ChakraNode::kStore) {
      count(Omission::memory_access);
    }
    if (node.type == ChakraNode::kCompute) count(Omission::memory_bound);
  }
  if (node.start_microseconds > 0) count(Omission::start_time);
  if (node.comm_priority.value_or(0) != 0) count(Omission::priority);
  for (const std::string& name : node.unknown_attributes) {
    if (unknown_attributes_.size() < kMostNamed) unknown_attributes_.insert(excerpt(name));
  }
}

std::vector<std::string> ChakraOmissions::notes() const {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"control dependencies on nodes that are not in the file, left out",
       "collectives that do not name the tensor of their result, so that no later kernel waits for "
       "it",
       "loads and stores with a tensor_size and no duration, which take no time",
       "compute nodes whose tensor_size is not used, since memory bandwidth is not modelled",
       "nodes whose recorded start is not used, since each starts as soon as it can",
       "nodes whose comm_priority is not used, since all have the job's priority",
       "collectives that name no group, run on all ranks although the trace has smaller groups",
       "all-to-alls whose size differs between ranks, run with the mean size (the key skew makes "
       "them uneven)"});
  std::vector<std::string> lines;
  for (std::size_t kind = 0; kind < counts_.size(); ++kind) {
    if (counts_[kind] > 0) lines.push_back(fmt::format("{}: {}", kWords[kind], counts_[kind]));
  }
  if (!unknown_attributes_.empty()) {
    lines.push_back(
        fmt::format("attributes that are unknown or of an unexpected type, not used: {}",
                    fmt::join(unknown_attributes_, ", ")));
  }
  return lines;
}

}  // namespace fabricsim::traffic
