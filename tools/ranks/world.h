// The ranks that mpirun or srun has started. mpi_world.cpp has them, or no_world.cpp in a build
// without MPI.
#pragma once

#include <memory>

#include "sim/api/ranks.h"

namespace fabricsim::tools {

// Its destructor waits for all other ranks to reach theirs.
class World : public sim::Ranks {
 public:
  // Ends every rank at once, with this exit status. It does not return.
  virtual void abort(int status) = 0;
};

bool has_mpi();
// May be called once. Throws InputError in a build without MPI. With `watches_others`, a rank
// that dies makes the others abort.
std::unique_ptr<World> join_world(bool watches_others);

}  // namespace fabricsim::tools
