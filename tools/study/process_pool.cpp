#include "tools/study/process_pool.h"

#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <list>
#include <map>
#include <span>
#include <system_error>
#include <utility>
#include <vector>

#include "scenarios/run/memory_limit.h"
#include "sim/base/input_error.h"

namespace fabricsim::tools {
namespace {

// The first byte of a reply says how the task ended.
enum ReplyKind : char { kDone, kBadInput, kFailed, kOutOfMemory };

int require_success(int result, const char* what) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), what};
  return result;
}

// The send and receive functions return false if the other end has closed the socket.
bool send_bytes(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}
bool receive_bytes(int socket, void* into, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = recv(socket, static_cast<char*>(into) + done, size - done, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    done += std::max<ssize_t>(count, 0);
  }
  return true;
}
bool send_number(int socket, std::size_t number) {
  return send_bytes(socket, {reinterpret_cast<const char*>(&number), sizeof number});
}

std::string reply_to(const PoolTasks& tasks, std::size_t task) {
  try {
    return char{kDone} + tasks.work(task);
  } catch (const InputError& error) {
    return char{kBadInput} + std::string{error.what()};
  } catch (const scenarios::WillNotFit& error) {
    return char{kOutOfMemory} + std::string{error.what()};
  } catch (const std::bad_alloc&) {
    return char{kOutOfMemory} + std::string{"it ran out of memory"};
  } catch (const std::exception& error) {
    return char{kFailed} + std::string{error.what()};
  }
}

[[noreturn]] void serve(const PoolTasks& tasks, int socket) {
  for (std::size_t task = 0; receive_bytes(socket, &task, sizeof task);) {
    const std::string reply = reply_to(tasks, task);
    if (!send_number(socket, reply.size()) || !send_bytes(socket, reply)) break;
  }
  _exit(0);
}

class Pool {
 public:
  explicit Pool(const PoolTasks& tasks) : tasks_{tasks} {
    sigemptyset(&stop_signals_);
    sigaddset(&stop_signals_, SIGINT);
    sigaddset(&stop_signals_, SIGTERM);
    signals_ =
        require_success(signalfd(-1, &stop_signals_, SFD_CLOEXEC), "cannot watch for signals");
    sigprocmask(SIG_BLOCK, &stop_signals_, nullptr);
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    kill_children();
    close(signals_);
    sigprocmask(SIG_UNBLOCK, &stop_signals_, nullptr);
  }

  void run(std::size_t processes) {
    while (true) {
      while (children_.size() < processes && has_more()) assign(start_child());
      if (children_.empty()) break;
      await_replies();
    }
    if (errors_.empty()) return;
    const std::string& first = errors_.begin()->second;
    if (first.front() == kBadInput) throw InputError{first.substr(1)};
    throw std::runtime_error{first.substr(1)};
  }

 private:
  struct Child {
    pid_t id;
    int socket;
    std::size_t task = 0;
  };

  [[nodiscard]] bool has_more() const { return next_ < tasks_.count && errors_.empty(); }

  Child& start_child() {
    std::array<int, 2> ends{};
    require_success(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()),
                    "cannot start a process");
    const pid_t parent = getpid();
    const pid_t id = require_success(fork(), "cannot start a process");
    if (id == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != parent) _exit(1);
      sigprocmask(SIG_UNBLOCK, &stop_signals_, nullptr);
      serve(tasks_, ends[1]);
    }
    close(ends[1]);
    children_.push_back({.id = id, .socket = ends[0]});
    return children_.back();
  }

  // A failed send is ignored, because the next poll finds that the child has died.
  void assign(Child& child) {
    child.task = next_++;
    send_number(child.socket, child.task);
  }

  // Kills and reaps the child, and returns its wait status.
  static int kill_and_reap(const Child& child) {
    int status = 0;
    kill(child.id, SIGKILL);
    waitpid(child.id, &status, 0);
    close(child.socket);
    return status;
  }
  void kill_children() {
    for (const Child& child : std::exchange(children_, {})) {
      kill_and_reap(child);
      tasks_.clean_up(child.id);
    }
  }

  void await_replies() {
    std::vector<pollfd> watched{{.fd = signals_, .events = POLLIN, .revents = 0}};
    for (const Child& child : children_) {
      watched.push_back({.fd = child.socket, .events = POLLIN, .revents = 0});
    }
    if (poll(watched.data(), watched.size(), -1) < 0) return;
    if (watched.front().revents != 0) exit_on_signal();
    auto child = children_.begin();
    for (const pollfd& entry : std::span{watched}.subspan(1)) {
      child = entry.revents == 0 || take_reply(*child) ? std::next(child) : children_.erase(child);
    }
  }

  // Reads and handles the child's reply. Returns false if the child no longer exists.
  bool take_reply(Child& child) {
    std::size_t size = 0;
    std::string reply;
    if (receive_bytes(child.socket, &size, sizeof size)) reply.resize(size);
    if (reply.empty() || !receive_bytes(child.socket, reply.data(), size)) {
      const int status = kill_and_reap(child);
      tasks_.clean_up(child.id);
      tasks_.on_lost(child.task, WIFSIGNALED(status)
                                     ? fmt::format("its process was ended by signal {} ({})",
                                                   WTERMSIG(status), strsignal(WTERMSIG(status)))
                                     : "its process ended early");
      return false;
    }
    const std::size_t task = child.task;
    if (reply.front() == kBadInput || reply.front() == kFailed) errors_[task] = reply;
    // The child gets its next task first, so that it works while the parent handles the reply.
    const bool goes_on = has_more();
    if (goes_on) assign(child);
    if (reply.front() == kDone) tasks_.on_done(task, std::string_view{reply}.substr(1));
    if (reply.front() == kOutOfMemory) tasks_.on_lost(task, reply.substr(1));
    if (!goes_on) kill_and_reap(child);
    return goes_on;
  }

  [[noreturn]] void exit_on_signal() {
    signalfd_siginfo received{};
    const int number = read(signals_, &received, sizeof received) > 0
                           ? static_cast<int>(received.ssi_signo)
                           : SIGTERM;
    kill_children();
    std::signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &stop_signals_, nullptr);
    std::raise(number);
    _exit(128 + number);
  }

  const PoolTasks& tasks_;
  sigset_t stop_signals_{};
  int signals_ = -1;
  std::list<Child> children_;  // Each child is running a task.
  std::size_t next_ = 0;
  std::map<std::size_t, std::string> errors_;  // Maps a failed task to its reply.
};

}  // namespace

void run_in_processes(const PoolTasks& tasks, std::size_t processes) {
  if (processes > 0) return Pool{tasks}.run(processes);
  for (std::size_t task = 0; task < tasks.count; ++task) tasks.on_done(task, tasks.work(task));
}

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace fabricsim::tools
