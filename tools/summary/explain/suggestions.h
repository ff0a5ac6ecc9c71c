// What to change in a scenario against each kind of cause.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scenarios/yaml/document.h"
#include "sim/api/findings.h"
#include "tools/summary/explain/explanation.h"

namespace fabricsim::tools {

struct Complaint {
  sim::CauseKind kind = sim::CauseKind::oversubscription;
  std::optional<std::size_t> job;  // Its place in the scenario's list. Unset for plain flows.
  std::string node;                // The name of a node at the place, if it is a port.
  int tier = 0;                    // Of the lower end of that port's link.
  // The ends of those of the scenario's own flows that pauses stalled.
  std::set<std::pair<std::string, std::string>> victims{};
};

// `scenario` is the resolved one. A change that its fabric would refuse is left out.
std::vector<Suggestion> suggest(const scenarios::Value& scenario, const Complaint& complaint);

}  // namespace fabricsim::tools
