#include "traffic/training/buckets.h"

#include <algorithm>
#include <limits>

#include "traffic/job_error.h"

namespace fabricsim::traffic {
namespace {

constexpr double kNoLimit = std::numeric_limits<double>::infinity();

// Returns from how many weights a bucket is full. Megatron-LM cuts only the model's first chunk, as
// the others' reductions have time to spare (core/distributed/distributed_data_parallel.py).
double full_size(const TrainingSetup& setup, std::int64_t replicas, std::int64_t chunk) {
  if (setup.sharded_weights) return kNoLimit;
  if (setup.bucket) return setup.bucket->real() / setup.model.gradient_size.real();
  return setup.overlap && chunk == 0
             ? 1e6 * static_cast<double>(std::max<std::int64_t>(40, replicas))
             : kNoLimit;
}

}  // namespace

std::vector<Bucket> make_buckets(const TrainingSetup& setup, std::int64_t replicas,
                                 std::span<const HeldBlock> blocks, bool for_experts,
                                 std::size_t most) {
  // Megatron-LM never splits a matrix. A size that the user gives is kept exactly.
  const bool splits_matrices = setup.bucket.has_value();
  std::vector<Bucket> buckets;
  bool is_open = false;
  for (std::size_t place = blocks.size(); place-- > 0;) {
    const auto& [block, chunk, begins_layer] = blocks[place];
    const double full = full_size(setup, replicas, chunk);
    const std::vector<double>& matrices = for_experts ? block->expert_weights : block->weights;
    for (std::size_t matrix = matrices.size(); matrix-- > 0;) {
      for (double left = matrices[matrix]; left > 0;) {
        if (!is_open) buckets.push_back({.is_for_experts = for_experts, .last_block = place});
        if (buckets.size() > most) throw too_many_operations();
        Bucket& bucket = buckets.back();
        const double room = full - bucket.weights;
        const double taken = splits_matrices ? std::min(left, room) : left;
        bucket.weights += taken;
        bucket.first_block = place;
        left -= taken;
        is_open = taken < room;
      }
    }
    // FSDP has one unit for each layer.
    if (place == 0 || blocks[place - 1].chunk != chunk || (setup.sharded_weights && begins_layer)) {
      is_open = false;
    }
  }
  return buckets;
}

}  // namespace fabricsim::traffic
