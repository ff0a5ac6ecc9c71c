// How much memory this process may have.
#pragma once

#include <filesystem>
#include <memory>
#include <new>
#include <optional>
#include <string>

#include "sim/base/units.h"

namespace fabricsim::scenarios {

// A run is refused for its size. It is handled as any other lack of memory is, but can say more.
class WillNotFit : public std::bad_alloc {
 public:
  explicit WillNotFit(const std::string& why) : why_{std::make_shared<std::string>(why)} {}
  [[nodiscard]] const char* what() const noexcept override { return why_->c_str(); }

 private:
  std::shared_ptr<const std::string> why_;  // So that copying cannot throw.
};

// Returns the least limit of the process's control groups and their ancestors, in version 1 or 2.
// Tests give another `root`.
std::optional<Bytes> control_group_limit(const std::filesystem::path& root = "/");

// Throws WillNotFit if `bytes` is more than the machine, a control group or a ulimit allows.
void require_memory(double bytes);

}  // namespace fabricsim::scenarios
