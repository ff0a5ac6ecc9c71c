#include "scenarios/run/memory_limit.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <fstream>

#include "sim/base/format.h"

namespace fabricsim::scenarios {
namespace {

std::optional<Bytes> machine_memory() {
  struct sysinfo machine{};
  if (sysinfo(&machine) != 0) return std::nullopt;
  return Bytes{static_cast<std::int64_t>(machine.totalram + machine.totalswap)} * machine.mem_unit;
}

std::optional<Bytes> process_limit(int resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return Bytes{static_cast<std::int64_t>(limit.rlim_cur)};
}

}  // namespace

std::optional<Bytes> control_group_limit(const std::filesystem::path& root) {
  std::optional<Bytes> least;
  std::ifstream groups{root / "proc/self/cgroup"};
  // A line is "number:controllers:path". Version 2 names no controller.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
    for (const std::filesystem::path& step : std::filesystem::path{path}) {
      folder /= step.relative_path();
      // A group without a limit has "max" there, or no file.
      std::int64_t bytes = 0;
      if (std::ifstream{folder / (controllers.empty() ? "memory.max" : "memory.limit_in_bytes")} >>
          bytes) {
        least = std::min(Bytes{bytes}, least.value_or(Bytes{bytes}));
      }
    }
  }
  return least;
}

void require_memory(double bytes) {
  for (const auto& [limit, whose] : {std::pair{process_limit(RLIMIT_AS), "ulimit -v allows"},
                                     {process_limit(RLIMIT_DATA), "ulimit -d allows"},
                                     {control_group_limit(), "its control group allows"},
                                     {machine_memory(), "this machine has"}}) {
    if (!limit || bytes <= limit->real()) continue;
    throw WillNotFit{fmt::format("the run needs at least {} of memory, and {} {}",
                                 readable(Bytes{static_cast<std::int64_t>(bytes)}), whose,
                                 readable(*limit))};
  }
}

}  // namespace fabricsim::scenarios
