// The memory that PyTorch's kernels touch, by which a kernel is tied to a collective before it.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "traffic/programs/program.h"

namespace fabricsim::traffic {

// A range of bytes of one storage.
struct TensorSpan {
  std::int64_t storage = 0;
  double begin = 0;
  double end = 0;
};

// Appends the tensors among a node's input or output values, which is Python's text of nested
// lists. A tensor is [id, storage, offset, elements, bytes of one, 'device'].
void append_tensors(std::string_view values, std::vector<TensorSpan>& tensors);

// The tensors of the collectives so far, and the streams that have waited for each.
class PendingTensors {
 public:
  void add(std::span<const TensorSpan> tensors, TaskId collective);
  // Returns the collectives that touched some of these bytes, and that `stream` has not waited for.
  std::vector<TaskId> take_overlapping(std::span<const TensorSpan> tensors, std::int64_t stream);

 private:
  struct Use {
    double end = 0;
    TaskId collective = 0;
    std::vector<std::int64_t> waiting_streams{};
  };
  using Uses = std::map<double, Use>;  // By the first byte. The ranges do not overlap.

  static Uses::iterator first_overlap(Uses& uses, const TensorSpan& tensor);

  std::map<std::int64_t, Uses> by_storage_;
};

}  // namespace fabricsim::traffic
