// Suggests changes to a scenario that would remove a cause of lost time.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scenarios/yaml/document.h"
#include "sim/api/findings.h"
#include "tools/summary/explain/explanation.h"

namespace fabricsim::tools {

// Describes one cause of lost time, and where it occurred.
struct CauseSite {
  sim::CauseKind kind = sim::CauseKind::oversubscription;
  std::optional<std::size_t> job;  // Indexes the scenario's `jobs`. It is unset for its `flows`.
  std::string node;                // Names the node, if the cause is at a port.
  int tier = 0;                    // This is the tier of the lower end of that port's link.
  // Lists the source and destination of each of the job's flows that pauses stalled.
  std::set<std::pair<std::string, std::string>> victims{};
  bool has_fixed_buffers = false;  // Whether the job is a collective with the protocol LL or LL128.
};

// `scenario` must have its defaults filled in. Hardware changes that cannot be built are left out.
std::vector<Suggestion> suggest(const scenarios::Value& scenario, const CauseSite& site);

}  // namespace fabricsim::tools
