// Runs tasks in child processes, so that a task that crashes does not affect the others.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace fabricsim::tools {

struct PoolTasks {
  std::size_t count = 0;
  // Called in a child with the task's number. It returns the reply for the parent.
  std::function<std::string(std::size_t)> work{};
  // Called in the parent with the task's number and its reply.
  std::function<void(std::size_t, std::string_view)> on_done{};
  // Called in the parent, with the reason, if the task's child died or ran out of memory.
  std::function<void(std::size_t, const std::string&)> on_lost{};
  // Called in the parent with the process id of a child that died or was killed during a task.
  std::function<void(int)> clean_up = [](int) {};
};

// If a task throws, no more tasks start, the running ones finish, and the error of the
// lowest-numbered task is thrown here. On SIGINT or SIGTERM the children are killed, and the
// program ends by that signal. No child outlives the program, however it ends. With no
// `processes`, the tasks run in this one, as they must once it has joined MPI.
void run_in_processes(const PoolTasks& tasks, std::size_t processes);

// Returns the number of cores in this process's affinity mask.
std::size_t usable_cores();

}  // namespace fabricsim::tools
