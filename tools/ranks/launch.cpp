#include "tools/ranks/launch.h"

#include <cstdlib>
#include <initializer_list>
#include <utility>

namespace fabricsim::tools {

Launch launch_of_this_process() {
  const auto number = [](const char* name) -> std::int64_t {
    const char* const text = std::getenv(name);
    return text == nullptr ? 0 : std::atoll(text);
  };
  // Open MPI's mpirun sets the first two. MPICH's, Intel's and `srun --mpi=pmi2` set the others.
  for (const auto& [size, rank] :
       {std::pair{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"}, {"PMI_SIZE", "PMI_RANK"}}) {
    if (number(size) > 0) return {.ranks = number(size), .rank = number(rank), .offers_mpi = true};
  }
  if (number("SLURM_STEP_NUM_TASKS") == 0) return {};
  return {.ranks = number("SLURM_STEP_NUM_TASKS"),
          .rank = number("SLURM_PROCID"),
          .offers_mpi = std::getenv("PMIX_RANK") != nullptr};
}

}  // namespace fabricsim::tools
