// Formats what `run --dry-run` prints.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "scenarios/run/execute.h"

namespace fabricsim::tools {

// These round an estimate, giving "about 3 minutes" or "120 MiB".
std::string rough_duration(double seconds);
std::string rough_memory(double bytes);
// Whether work takes so long that its start says what each mode would take: over ten minutes.
bool is_long(double seconds);
std::string times_of_modes(const scenarios::ModeTimes& times);
// For RunControls::on_exact_run.
void warn_of_exact_run(const std::string& reason, double seconds);

std::string preview_text(const scenarios::Scenario& scenario, const scenarios::Preview& preview);
nlohmann::ordered_json preview_json(const scenarios::Scenario& scenario,
                                    const scenarios::Preview& preview);

}  // namespace fabricsim::tools
