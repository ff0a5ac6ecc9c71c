// The slices that each rank of one ring sends in an AllReduce, computed on demand.
//
// As in NCCL (src/device/all_reduce.h, prims_simple.h): the data goes round in loops of one chunk
// per rank. In each loop a rank sends 2(n-1) chunks, of two slices each. The first is its own
// data; every other is made from the chunk that it has just received.
#pragma once

#include <cstdint>

#include "sim/units.h"

namespace fabricsim::traffic {

class RingSchedule {
 public:
  // NCCL's Simple protocol cuts a connection's buffer into 8 steps, 2 to a slice and 4 to a chunk.
  static constexpr std::int64_t kWindowSlices = 4;
  static constexpr std::int64_t kSlicesPerChunk = 2;
  // Chunks and slices are whole multiples of this many bytes, but for the last.
  static constexpr std::int64_t kAlignment = 16;

  RingSchedule(Bytes size, std::int64_t ranks, Bytes buffer);

  // A rank receives this many slices, and sends as many.
  [[nodiscard]] std::int64_t slices() const { return loops_ * slices_per_loop_; }

  // The part of the data that a slice carries. It may be empty.
  struct Extent {
    Bytes offset;
    Bytes size;
  };
  [[nodiscard]] Extent extent(std::int64_t rank, std::int64_t slice) const;

  // A rank works through operations in order. Each takes the next slice in, or sends the next
  // slice out, or both.
  struct Operation {
    bool receives;
    bool sends;
  };
  [[nodiscard]] std::int64_t operations() const { return loops_ * operations_per_loop(); }
  [[nodiscard]] Operation operation(std::int64_t index) const {
    const std::int64_t in_loop = index % operations_per_loop();
    return {.receives = in_loop >= kSlicesPerChunk, .sends = in_loop < slices_per_loop_};
  }

 private:
  [[nodiscard]] std::int64_t operations_per_loop() const {
    return slices_per_loop_ + kSlicesPerChunk;
  }

  Bytes size_;
  std::int64_t ranks_;
  Bytes full_chunk_;
  std::int64_t loops_;
  std::int64_t slices_per_loop_;
};

}  // namespace fabricsim::traffic
