// Traffic whose flows do not wait for each other (docs/guide/traffic.md).
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "traffic/flows/flow_set.h"
#include "traffic/flows/size_distribution.h"

namespace fabricsim::traffic {

enum class Pattern : std::uint8_t { poisson, permutation, incast, storage_read, checkpoint };
inline constexpr auto kPatternNames = std::to_array<std::string_view>(
    {"poisson", "permutation", "incast", "storage-read", "checkpoint"});

inline bool uses_storage(Pattern pattern) {
  return pattern == Pattern::storage_read || pattern == Pattern::checkpoint;
}

struct PatternConfig {
  Pattern pattern = Pattern::poisson;
  Bytes size;  // From or to each NIC, in each round.
  std::int64_t rounds = 1;
  Time interval;
  std::int64_t target = 0;              // Of an incast, among the job's NICs.
  std::optional<std::int64_t> senders;  // Unset: all others.
  std::int64_t stripes = 1;             // Storage NICs over which each NIC spreads its bytes.
  // For Poisson arrivals.
  std::optional<SizeDistribution> sizes;  // In place of `size`.
  double load = 0;
  Time duration;
};

struct PatternNic {
  sim::NicId id = 0;
  sim::NodeId server = 0;
  Rate rate;
};

// Times count from the job's start. `job` tells its draws from other jobs'. Throws Unfit.
std::vector<Flow> pattern_flows(const PatternConfig& config, std::span<const PatternNic> nics,
                                std::span<const sim::NicId> storage, std::uint64_t seed,
                                std::uint64_t job);

}  // namespace fabricsim::traffic
