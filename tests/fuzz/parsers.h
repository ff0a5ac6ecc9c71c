// Wraps each of the project's own parsers as a function of bytes, for fuzzing.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "tests/support/process.h"

namespace fabricsim::testing {

// A parser writes the input to files in `folder`, and reads them. Bad input throws InputError, and
// any other failure is a bug.
using Parser = std::function<void(const Scratch& folder, const std::string& input)>;

// Returns the parsers, keyed by the name of their folder under inputs/.
const std::map<std::string, Parser>& parsers();

}  // namespace fabricsim::testing
