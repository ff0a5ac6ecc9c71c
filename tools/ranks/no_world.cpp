#include "sim/base/input_error.h"
#include "tools/ranks/world.h"

namespace fabricsim::tools {

bool has_mpi() { return false; }

std::unique_ptr<World> join_world(bool /*watches_others*/) {
  throw InputError{
      "this program was built without MPI, and so cannot spread a run over ranks; start it alone "
      "with --threads, or install an MPI and build it again"};
}

}  // namespace fabricsim::tools
