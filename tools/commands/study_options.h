// What `sweep`, `compare` and `search` have in common.
#pragma once

#include "tools/commands/command.h"
#include "tools/study/batch.h"
#include "tools/summary/comparison.h"

namespace fabricsim::tools {

// --baseline, --job and --metric.
void add_question_options(CommandLine& line);
// Those, --format and --json.
void add_comparison_options(CommandLine& line);
Question question_in(const CommandLine& line);

enum class Format : std::uint8_t { text, markdown, csv, json };
Format format_in(const CommandLine& line);
// `reused` is how many of its runs were found stored, if any were looked for.
void print_comparison(const Comparison& comparison, Format format,
                      std::optional<std::size_t> reused);

// -o, --seeds, --jobs, --set and the engine's.
void add_batch_options(CommandLine& line);
std::optional<std::int64_t> seeds_in(const CommandLine& line);
Batch batch_for(const scenarios::SweepPlan& plan, const CommandLine& line);
// Batch::check(), and that each point has the job of --job.
void check_points(Batch& batch, std::span<const std::size_t> runs, const CommandLine& line,
                  bool estimate = false);

// Logs the runs that have not completed.
Status report_failures(const Study& study);

}  // namespace fabricsim::tools
