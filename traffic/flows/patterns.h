// Generates synthetic traffic whose flows do not wait for each other (docs/guide/traffic.md).
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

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
  Bytes size;  // The size of a flow; with storage, what each NIC moves in a round.
  std::int64_t rounds = 1;
  Time interval;
  std::int64_t target = 0;              // An incast's receiver, among the job's NICs.
  std::optional<std::int64_t> senders;  // If unset, all other NICs send.
  std::int64_t stripes = 1;             // Storage NICs over which each NIC spreads its bytes.
  // These three apply only to Poisson arrivals.
  std::optional<SizeDistribution> sizes;  // If set, it replaces `size`.
  double load = 0;
  Time duration;
};

struct PatternNic {
  sim::NicId id = 0;
  sim::NodeId server = 0;
  Rate rate;
};

// Returns a pattern's flows, with times counted from the job's start. `job` is the job's number,
// which keeps its random draws apart from other jobs'. Throws JobError.
std::vector<Flow> pattern_flows(const PatternConfig& config, std::span<const PatternNic> nics,
                                std::span<const sim::NicId> storage, std::uint64_t seed,
                                std::uint64_t job);

}  // namespace fabricsim::traffic
