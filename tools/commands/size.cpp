// Dispatches to `size uplinks` or `size fabric`.
#include "sim/base/input_error.h"
#include "tools/commands/command.h"

namespace fabricsim::tools {

Status size_command(const Arguments& arguments) {
  const std::string what = arguments.empty() ? "" : arguments.front();
  if (what == "--help" || what == "-h") {
    size_uplinks(arguments);
    print("\n");
    size_fabric(arguments);
  } else if (what == "uplinks" || what == "fabric") {
    (what == "uplinks" ? size_uplinks : size_fabric)({arguments.begin() + 1, arguments.end()});
  } else {
    throw InputError{"size: say what to size; valid choices: uplinks, fabric"};
  }
  return Status::done;
}

}  // namespace fabricsim::tools
