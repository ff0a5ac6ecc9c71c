// Lists the fabrics that `search` tries, from non-blocking to the most oversubscribed.
#pragma once

#include <optional>
#include <vector>

#include "scenarios/schema/sweep_plan.h"

namespace fabricsim::tools {

enum class SearchTarget : std::uint8_t { oversubscription, spines };

struct Candidate {
  std::int64_t uplinks = 0;  // Each leaf has this many.
  std::int64_t spines = 0;
  double oversubscription = 1;
};

struct SearchPlan {
  // The first candidate is the baseline: non-blocking, with no failures. The uplinks then decrease.
  std::vector<Candidate> candidates;
  // True if the other candidates have failures or oversubscribed pods. They then start at 1:1 too.
  bool is_impaired = false;
  scenarios::SweepPlan plan;  // It has one point for each candidate.
};

// Throws InputError for a fabric that has no spines, or that comes from a wiring file.
SearchPlan plan_search(scenarios::Value document, SearchTarget target, bool fail_spine,
                       std::optional<std::int64_t> seeds);

}  // namespace fabricsim::tools
