// Calibrates a server profile to the times that a cluster has measured.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "scenarios/yaml/document.h"
#include "sim/base/units.h"

namespace fabricsim::tools {

struct Measurement {
  Bytes size;
  Time time;
};

// Returns the simulated time of one size, in a scenario's document.
using Simulator = std::function<Time(const scenarios::Value& document, Bytes size)>;

struct ServerFit {
  // One physical quantity. The fit multiplies all of its keys by one factor.
  struct Parameter {
    std::string_view name;
    double factor = 1;      // Exactly 1 if the measurements do not bear on it.
    bool is_given = false;  // The scenario sets all of its keys, so they were held.
  };

  std::string base;  // The name of the profile from which the fit began.
  std::vector<Parameter> parameters;
  scenarios::Value profile;   // Every key of the new profile.
  scenarios::Value document;  // The scenario, with the fitted keys.
};

// Returns the measurements to fit: every other one, and no more of the large and slow than it must.
// Throws InputError, naming `log`, if there are too few.
std::vector<Measurement> choose_sizes_to_fit(std::span<const Measurement> all,
                                             const std::string& log);

// `measurements` are in the order of their sizes.
ServerFit fit_server(const scenarios::Value& document, std::span<const Measurement> measurements,
                     const Simulator& simulate);

}  // namespace fabricsim::tools
