// Finds what a job would go on losing in each step of a long training run.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "scenarios/yaml/document.h"
#include "sim/api/findings.h"
#include "sim/base/span.h"
#include "tools/store/hdf5.h"

namespace fabricsim::tools {

// By job, when each of its steps ran.
using StepSpans = std::map<std::string, std::vector<sim::Span>>;
StepSpans read_step_spans(const hdf5::Handle& file);

struct Projection {
  Time each_step;
  bool leaves_out_losses = false;
};

// A failure that is repaired counts for nothing, and one that is not counts as in the steps after
// it. Any other cause counts if it is still there in the later half of the steps.
Projection project(const scenarios::Value& scenario, const sim::Findings& findings,
                   std::uint32_t job, std::span<const sim::Span> steps);

}  // namespace fabricsim::tools
