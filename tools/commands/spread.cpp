#include "tools/commands/spread.h"

#include <spdlog/spdlog.h>

#include <csignal>
#include <exception>
#include <memory>
#include <new>
#include <utility>

#include "scenarios/run/memory_limit.h"
#include "scenarios/run/on_ranks.h"
#include "sim/base/input_error.h"
#include "tools/ranks/launch.h"
#include "tools/ranks/world.h"

namespace fabricsim::tools {

namespace {

// The other ranks may be waiting for this one anywhere, so only the launcher can end them.
void end_all_ranks(World& world, const std::exception& error) {
  const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  const bool is_input = dynamic_cast<const InputError*>(&error) != nullptr;
  spdlog::set_level(spdlog::level::err);
  spdlog::error("rank {}: {}", world.self(), lacks_memory ? "out of memory" : error.what());
  world.abort(static_cast<int>(is_input ? Status::bad_input : Status::machine_failed));
}

Status follow(World& world, const scenarios::FollowerSetup& setup) {
  spdlog::set_level(spdlog::level::off);
  // The leader ends an interrupted run, and needs the others for the results so far.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_IGN);
  try {
    scenarios::follow_leader(world, setup);
  } catch (const std::exception& error) {
    end_all_ranks(world, error);
  }
  return Status::done;
}

Status lead_world(World& world, const Lead& lead) {
  // Input is refused only between simulations, while the others wait for the next.
  try {
    const Status status = lead(&world);
    scenarios::dismiss_followers(world);
    return status;
  } catch (const InputError&) {
    scenarios::dismiss_followers(world);
    throw;
  } catch (const scenarios::WillNotFit&) {
    scenarios::dismiss_followers(world);
    throw;
  } catch (const std::exception& error) {
    end_all_ranks(world, error);
    throw;
  }
}

}  // namespace

void check_for_ranks(const CommandLine& line) {
  const sim::Execution execution = line.execution();
  if (execution.engine == sim::Engine::reference) {
    line.refuse("--engine reference runs in one process, and not on several ranks");
  }
  if (execution.threads < line.threads()) {
    spdlog::warn(
        "rank 0 has cores for {} of its {} threads; give mpirun --map-by slot:PE={}, or srun "
        "--cpus-per-task={}",
        execution.threads, line.threads(), line.threads(), line.threads());
  }
}

Status spread_over_ranks(const Lead& lead, const scenarios::FollowerSetup& follower) {
  const Launch launch = launch_of_this_process();
  if (launch.ranks == 1 || !launch.offers_mpi) {
    if (launch.ranks > 1 && launch.rank == 0) {
      spdlog::warn(
          "each of srun's {} tasks runs by itself; to spread one run over them, give srun "
          "--mpi=pmix",
          launch.ranks);
    }
    return lead(nullptr);
  }
  std::unique_ptr<World> world;
  try {
    if (std::cmp_greater(launch.ranks, sim::Ranks::kMost)) {
      throw InputError{fmt::format("a run may have at most {} ranks", sim::Ranks::kMost)};
    }
    world = join_world(launch.is_by_srun);
    if (std::cmp_not_equal(world->count(), launch.ranks)) {
      throw InputError{
          fmt::format("{} ranks were started, and MPI finds {}; use the mpirun of the MPI that "
                      "this program was built with, or srun --mpi=pmix",
                      launch.ranks, world->count())};
    }
  } catch (const InputError&) {
    if (launch.rank == 0) throw;
    return Status::done;  // Any other status could end rank 0 before it has said why.
  }
  return world->leads() ? lead_world(*world, lead) : follow(*world, follower);
}

}  // namespace fabricsim::tools
