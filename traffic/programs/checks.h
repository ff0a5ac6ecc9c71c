// Checks that the ranks of a program that was read from a file fit together.
#pragma once

#include <string_view>

#include "traffic/programs/program.h"

namespace fabricsim::traffic {

// Throws InputError for a send, a receive or a collective without its match, and for a deadlock.
// `name` names the file in the message.
void check_program(const Program& program, std::string_view name);

}  // namespace fabricsim::traffic
