// Every parser that we wrote, as a function of bytes.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "tests/support/process.h"

namespace fabricsim::testing {

// Reads the input from files that it writes in the folder. Bad input throws InputError; any other
// way to fail is a fault.
using Parser = std::function<void(const Scratch& folder, const std::string& input)>;

// By the name of their folder under inputs/.
const std::map<std::string, Parser>& parsers();

}  // namespace fabricsim::testing
