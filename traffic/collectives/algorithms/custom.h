// Runs all thread blocks of a user's own algorithm, Method::custom, as one channel.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "traffic/collectives/algorithm.h"

namespace fabricsim::traffic {

// A chunk that is too long for a slice is cut, and the whole program runs once for each piece.
class Custom final : public Channel {
 public:
  explicit Custom(const ChannelSetup& setup)
      : Channel{setup}, algorithm_{*setup.method.custom}, widest_{algorithm_.widest_instruction()} {
    for (const CustomAlgorithm::Block& block : algorithm_.blocks) add_worker(block.rank);
    for (std::uint32_t id = 0; id < algorithm_.blocks.size(); ++id) {
      const CustomAlgorithm::Block& block = algorithm_.blocks[id];
      std::int64_t sent = 0;
      for (const CustomAlgorithm::Instruction& instruction : block.instructions) {
        if (instruction.awaited_count > 0) add_dependent(instruction.awaited_block, id);
        sent += instruction.sends ? instruction.chunks : 0;
      }
      if (!block.receiver) continue;
      connect(id, *block.receiver);
      chunks_on_.push_back(sent);
    }
  }

  [[nodiscard]] std::int64_t steps(const Call& call, std::uint32_t worker) const override {
    return divide_up(chunk(call).count(), piece(call).count()) * length_of(worker);
  }

  [[nodiscard]] Step step(const Call& call, std::uint32_t worker,
                          std::int64_t index) const override {
    const std::int64_t loop = index / length_of(worker);
    const auto& [receives, sends, chunks, awaited_block, awaited_count] =
        algorithm_.blocks[worker].instructions[index % length_of(worker)];
    const Bytes size =
        stretch_of({.offset = {}, .size = chunk(call)}, piece(call), loop).size * chunks;
    return {
        .from = {.count = receives ? 1U : 0U},
        .to = {.count = sends ? 1U : 0U},
        .data = {.offset = {}, .size = size},
        .slice = size,
        .slices = 1,
        .awaited_worker = awaited_block,
        .awaited_steps = awaited_count > 0 ? (loop * length_of(awaited_block)) + awaited_count : 0};
  }

  [[nodiscard]] double load(const Call& call, std::uint32_t link) const override {
    return chunk(call).real() * static_cast<double>(chunks_on_[link]);
  }

 private:
  [[nodiscard]] std::int64_t length_of(std::uint32_t block) const {
    return std::ssize(algorithm_.blocks[block].instructions);
  }
  [[nodiscard]] Bytes chunk(const Call& call) const {
    return Bytes{divide_up(call.request.size.count(), algorithm_.chunks)};
  }
  [[nodiscard]] Bytes piece(const Call& call) const { return std::max(call.slice / widest_, 1_B); }

  const CustomAlgorithm& algorithm_;
  std::int64_t widest_;
  std::vector<std::int64_t> chunks_on_;  // By link.
};

inline constexpr Algorithm kCustom{
    .key = "", .name = "custom", .make_channel = make_channel_of<Custom>, .has_ring_chunks = true};

}  // namespace fabricsim::traffic
