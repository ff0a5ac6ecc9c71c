#include "tools/ranks/launch.h"

#include <unistd.h>

#include <cstdlib>

namespace fabricsim::tools {

Launch launch_of_this_process() {
  const auto number = [](const char* name) -> std::int64_t {
    const char* const text = std::getenv(name);
    return text == nullptr ? 0 : std::atoll(text);
  };
  const bool is_in_step = number("SLURM_STEP_NUM_TASKS") > 0;
  // A shell under `srun --pty` has the variables of a step whose other tasks never run this
  // program.
  if (number("FABRICSIM_ALONE") != 0 || (is_in_step && isatty(STDIN_FILENO) != 0)) return {};
  // Open MPI's mpirun.
  if (const std::int64_t ranks = number("OMPI_COMM_WORLD_SIZE"); ranks > 0) {
    return {.ranks = ranks, .rank = number("OMPI_COMM_WORLD_RANK"), .offers_mpi = true};
  }
  // MPICH's and Intel's, and `srun --mpi=pmi2`.
  if (const std::int64_t ranks = number("PMI_SIZE"); ranks > 0) {
    return {
        .ranks = ranks, .rank = number("PMI_RANK"), .offers_mpi = true, .is_by_srun = is_in_step};
  }
  if (!is_in_step) return {};
  return {.ranks = number("SLURM_STEP_NUM_TASKS"),
          .rank = number("SLURM_PROCID"),
          .offers_mpi = std::getenv("PMIX_RANK") != nullptr,
          .is_by_srun = true};
}

}  // namespace fabricsim::tools
