// Implements `sweep --slurm`.
#pragma once

#include "tools/commands/command.h"
#include "tools/study/batch.h"
#include "tools/study/slurm.h"

namespace fabricsim::tools {

void add_slurm_options(CommandLine& line);

// Throws InputError for a bad value, and for a Slurm option without --slurm.
SlurmRequest read_slurm_request(const CommandLine& line);

// Returns the folder for the batch's Slurm scripts and logs.
std::filesystem::path slurm_folder(const Batch& batch);

// Submits the missing runs, or prints the script with --dry-run. Call batch.collect() first.
// Returns false if the caller should merge now, because nothing was missing or --wait has ended.
bool run_with_slurm(const Batch& batch, SlurmRequest request, const CommandLine& line,
                    bool as_json);

}  // namespace fabricsim::tools
