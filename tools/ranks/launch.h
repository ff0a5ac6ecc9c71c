// Tells from the environment whether mpirun or srun has started this process as one of several
// ranks.
#pragma once

#include <cstdint>

namespace fabricsim::tools {

struct Launch {
  std::int64_t ranks = 1;
  std::int64_t rank = 0;
  // If not, srun has started several tasks without a way for MPI to find the others.
  bool offers_mpi = false;
  // Unlike mpirun, srun by default lets the other tasks go on when one has died.
  bool is_by_srun = false;
};

Launch launch_of_this_process();

}  // namespace fabricsim::tools
