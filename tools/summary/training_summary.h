// The part of a summary that only a model job has.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "scenarios/run/training_outcome.h"

namespace fabricsim::tools {

// Returns text such as "671 billion parameters, 37.6 billion of them active; 62.9 million tokens a
// step".
std::string model_text(const scenarios::TrainingOutcome& training);
std::string throughput_text(const scenarios::TrainingOutcome& training, Time step);
// Returns an empty string unless all steps finished.
std::string step_table_text(const scenarios::TrainingOutcome& training, Time step);

// Returns what is known before the run.
nlohmann::ordered_json model_json(const scenarios::TrainingOutcome& training);
// Returns the rest. `step` is the mean, if any step finished.
nlohmann::ordered_json throughput_json(const scenarios::TrainingOutcome& training,
                                       std::optional<Time> step);

}  // namespace fabricsim::tools
