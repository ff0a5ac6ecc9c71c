// A user's own algorithm, in MSCCL's terms: thread blocks that move chunks of the buffer.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "traffic/collectives/collective.h"

namespace fabricsim::traffic {

struct CustomAlgorithm {
  struct Instruction {
    bool receives = false;
    bool sends = false;
    std::int64_t chunks = 0;
    // It begins only when another block of its rank has done this many instructions.
    std::uint32_t awaited_block = 0;
    std::int64_t awaited_count = 0;
  };
  struct Block {
    Rank rank = 0;
    std::optional<std::uint32_t> receiver;  // The block that it sends to.
    std::vector<Instruction> instructions;
  };

  std::optional<Collective> collective;  // Unset if it is none of the standard collectives.
  Protocol protocol = Protocol::simple;
  Rank ranks = 0;
  std::int64_t chunks = 0;  // How many the whole buffer is cut into.
  std::vector<Block> blocks;

  // These return the most chunks of one instruction, and the most receives of one block.
  [[nodiscard]] std::int64_t widest_instruction() const;
  [[nodiscard]] std::int64_t most_receives() const;
};

}  // namespace fabricsim::traffic
