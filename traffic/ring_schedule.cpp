#include "traffic/ring_schedule.h"

#include <algorithm>

namespace fabricsim::traffic {
namespace {

// NCCL does not cut a slice below this share of a full one.
constexpr std::int64_t kSmallestSliceDivisor = 32;

Bytes aligned_share(Bytes size, std::int64_t parts) {
  return Bytes{divide_up(size.count(), parts * RingSchedule::kAlignment) *
               RingSchedule::kAlignment};
}

}  // namespace

RingSchedule::RingSchedule(Bytes size, std::int64_t ranks, Bytes buffer)
    : size_{size},
      ranks_{ranks},
      full_chunk_{buffer * kSlicesPerChunk / kWindowSlices},
      loops_{ranks > 1 ? divide_up(size.count(), ranks * full_chunk_.count()) : 0},
      slices_per_loop_{2 * (ranks - 1) * kSlicesPerChunk} {}

RingSchedule::Extent RingSchedule::extent(std::int64_t rank, std::int64_t slice) const {
  const Bytes loop_start = full_chunk_ * ranks_ * (slice / slices_per_loop_);
  const Bytes left = size_ - loop_start;
  const Bytes chunk = std::min(full_chunk_, aligned_share(left, ranks_));

  const std::int64_t step = slice % slices_per_loop_ / kSlicesPerChunk;
  const Bytes chunk_start = chunk * (((2 * ranks_) + rank - 1 - step) % ranks_);
  const Bytes in_chunk = std::clamp(left - chunk_start, Bytes{}, chunk);

  const Bytes slice_size = std::max(aligned_share(in_chunk, kSlicesPerChunk),
                                    full_chunk_ / kSlicesPerChunk / kSmallestSliceDivisor);
  const Bytes slice_start = slice_size * (slice % kSlicesPerChunk);
  return {.offset = loop_start + chunk_start + slice_start,
          .size = std::clamp(in_chunk - slice_start, Bytes{}, slice_size)};
}

}  // namespace fabricsim::traffic
