#include "traffic/traces/chakra_tensors.h"

#include <algorithm>
#include <array>
#include <optional>

#include "sim/base/numbers.h"

namespace fabricsim::traffic {

void append_tensors(std::string_view values, std::vector<TensorSpan>& tensors) {
  while (!values.empty()) {
    std::string_view list = take_until(values, '[');
    std::array<double, 5> numbers{};
    const bool has_numbers = std::ranges::all_of(numbers, [&](double& number) {
      number = to_number(trimmed(take_until(list, ','))).value_or(-1);
      return number >= 0 && number < 9e18;
    });
    const auto [id, storage, offset, elements, width] = numbers;
    if (!has_numbers || elements * width == 0 || !trimmed(list).starts_with('\'')) continue;
    tensors.push_back({.storage = static_cast<std::int64_t>(storage),
                       .begin = offset * width,
                       .end = (offset + elements) * width});
  }
}

PendingTensors::Uses::iterator PendingTensors::first_overlap(Uses& uses, const TensorSpan& tensor) {
  const auto after = uses.upper_bound(tensor.begin);
  return after != uses.begin() && std::prev(after)->second.end > tensor.begin ? std::prev(after)
                                                                              : after;
}

void PendingTensors::add(std::span<const TensorSpan> tensors, TaskId collective) {
  for (TensorSpan tensor : tensors) {
    Uses& uses = by_storage_[tensor.storage];
    // The collective has waited for those that it overlaps, so it can stand for them.
    for (auto use = first_overlap(uses, tensor); use != uses.end() && use->first < tensor.end;
         use = uses.erase(use)) {
      tensor.begin = std::min(tensor.begin, use->first);
      tensor.end = std::max(tensor.end, use->second.end);
    }
    uses[tensor.begin] = {.end = tensor.end, .collective = collective};
  }
}

std::vector<TaskId> PendingTensors::take_overlapping(std::span<const TensorSpan> tensors,
                                                     std::int64_t stream) {
  std::vector<TaskId> collectives;
  for (const TensorSpan& tensor : tensors) {
    const auto found = by_storage_.find(tensor.storage);
    if (found == by_storage_.end()) continue;
    Uses& uses = found->second;
    for (auto use = first_overlap(uses, tensor); use != uses.end() && use->first < tensor.end;
         ++use) {
      if (std::ranges::count(use->second.waiting_streams, stream) > 0) continue;
      use->second.waiting_streams.push_back(stream);
      collectives.push_back(use->second.collective);
    }
  }
  return collectives;
}

}  // namespace fabricsim::traffic
