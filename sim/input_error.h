#pragma once

#include <stdexcept>

namespace fabricsim {

// The user's input is at fault. The message is one line: "file:line: cause; valid choices".
struct InputError : std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace fabricsim
