// Turns the scenario and the options of `nccl-tests` into the scenario of one call.
#pragma once

#include "scenarios/run/job_outcome.h"
#include "tools/commands/command.h"
#include "traffic/traces/nccl_log.h"

namespace fabricsim::tools {

// Reads the file of --log, and returns the test in it that --test or --collective selects.
traffic::NcclLog chosen_log(const CommandLine& line);

// Returns a scenario of one collective, placed as the scenario's first job or else as the log says.
scenarios::Value test_document(const CommandLine& line, const std::optional<traffic::NcclLog>& log);

scenarios::Value with_size(scenarios::Value document, Bytes size);

// Throws InputError if the log, whose file is `name`, is no run of this collective and this job.
void check_log_matches(const traffic::NcclLog& log, const std::string& name,
                       traffic::Collective collective, const scenarios::JobOutcome& job);

}  // namespace fabricsim::tools
