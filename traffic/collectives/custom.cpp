#include "traffic/collectives/custom.h"

#include <algorithm>

namespace fabricsim::traffic {

std::int64_t CustomAlgorithm::widest_instruction() const {
  std::int64_t widest = 1;
  for (const Block& block : blocks) {
    for (const Instruction& instruction : block.instructions) {
      widest = std::max(widest, instruction.chunks);
    }
  }
  return widest;
}

std::int64_t CustomAlgorithm::most_receives() const {
  std::int64_t most = 0;
  for (const Block& block : blocks) {
    most = std::max(most, std::ranges::count(block.instructions, true, &Instruction::receives));
  }
  return most;
}

}  // namespace fabricsim::traffic
