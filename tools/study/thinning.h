// The ever thinner fabrics that `search` tries.
#pragma once

#include <optional>
#include <vector>

#include "scenarios/schema/sweep_plan.h"

namespace fabricsim::tools {

enum class SearchTarget : std::uint8_t { oversubscription, spines };

struct Candidate {
  std::int64_t uplinks = 0;  // Per leaf.
  std::int64_t spines = 0;
  double oversubscription = 1;
};

struct Thinning {
  // The first is the non-blocking fabric, with nothing failed. The others are thinner in turn.
  std::vector<Candidate> candidates;
  // Whether the others have failures or oversubscribed pods. They then begin at 1:1 again.
  bool is_handicapped = false;
  scenarios::SweepPlan plan;  // With a point for each.
};

// Throws InputError for a fabric that has no spines to thin out.
Thinning plan_thinning(scenarios::Value document, SearchTarget target, bool fail_spine,
                       std::optional<std::int64_t> seeds);

}  // namespace fabricsim::tools
