// Every key of a scenario.
#pragma once

#include "scenarios/schema/key_table.h"
#include "scenarios/schema/scenario.h"

namespace fabricsim::scenarios {

inline constexpr std::int64_t kMaxSeeds = 100'000;
inline constexpr std::size_t kMaxFailures = 1000;

inline constexpr auto kModel = &NetworkSpec::model;

const KeyTable<RunSpec>& run_keys();
// These stand at the top for the main network, and under `networks.NAME` for others.
const KeyTable<NetworkSpec>& network_keys();
const KeyTable<JobSpec>& job_keys(JobKind kind);
const KeyTable<FlowSpec>& flow_keys();
const KeyTable<FailureSpec>& failure_keys();

// For `format`, which decides what table reads the rest of its job.
ValueParser<traffic::TraceFormat> trace_format_parser();

// The part of network_keys() under `switch`, `routing` and `transport`.
void add_model_keys(KeyTable<NetworkSpec>& keys);

// Its value unless the scenario gives one or another profile. Empty if it has none.
std::string default_of(const KeyInfo& key);
// The Markdown of docs/reference/scenario-reference.md.
std::string reference_page();

}  // namespace fabricsim::scenarios
