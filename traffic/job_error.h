#pragma once

#include <stdexcept>

namespace fabricsim::traffic {

// Reports a job that cannot run as it is set up. The message gives the cause, and the caller adds
// the file and the key.
struct JobError : std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace fabricsim::traffic
