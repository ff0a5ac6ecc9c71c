#include <nlohmann/json.hpp>

#include "scenarios/schema/value_parsers.h"
#include "tools/commands/command.h"
#include "tools/summary/explain/formats.h"
#include "tools/summary/explain/trials.h"

namespace fabricsim::tools {

Status explain_command(const Arguments& arguments) {
  CommandLine line{"explain", "RUN.h5",
                   "Say why a stored run took as long as it did, and what to try."};
  line.option("job", "NAME", "Only this job. The scenario's own flows are called flows.")
      .option("step", "N", "Only this step, counted from 0.")
      .option("training-steps", "N", "Project the lost time over this many steps. Default: 100000.")
      .flag("try", "Run each suggestion, and rank them by what they gain.")
      .option("threads", "N", "With --try, the most threads that a run may use. Default: 1.")
      .flag("all", "Do not cut the critical path, the pause tree and its victims short.")
      .flag("json", "Print it as JSON.");
  if (!line.parse(arguments)) return Status::done;
  if (std::filesystem::is_directory(line.operand())) {
    line.refuse(line.operand() + " is a folder; name the file of one run");
  }
  Scope scope{.job = line.text_if_given("job"),
              .step = line.optional("step", scenarios::integer(0, 1'000'000'000))};
  scope.training_steps = line.optional("training-steps", scenarios::integer(1, 1'000'000'000'000))
                             .value_or(scope.training_steps);
  Explanation explanation = explain(line.operand(), scope);
  if (line.has("try")) try_suggestions(explanation, {.execution = line.execution()});
  line.has("json") ? print_json(explanation_json(explanation, scope))
                   : print(explanation_text(explanation, scope, line.has("all")));
  return Status::done;
}

}  // namespace fabricsim::tools
