// Every key of a scenario.
#pragma once

#include "scenarios/key_table.h"
#include "scenarios/scenario.h"

namespace fabricsim::scenarios {

inline constexpr std::int64_t kMaxSeeds = 100'000;

const KeyTable<RunSpec>& run_keys();
// These stand at the top for the main network, and under `networks.NAME` for others.
const KeyTable<NetworkSpec>& network_keys();
const KeyTable<JobSpec>& job_keys();
const KeyTable<FlowSpec>& flow_keys();

// The Markdown of docs/scenario-reference.md.
std::string reference_page();

}  // namespace fabricsim::scenarios
