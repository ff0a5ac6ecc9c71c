// Notices a rank that has died, where the launcher would leave the others waiting for it. The ranks
// form a ring, and on a thread of its own each tells the next that it is alive.
#pragma once

#include <atomic>
#include <thread>

namespace fabricsim::tools {

class Heartbeat {
 public:
  // MPI must have been started with MPI_THREAD_MULTIPLE.
  Heartbeat(int self, int count) : thread_{[this, self, count] { beat(self, count); }} {}
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;
  // Waits until the rank before this one has come as far.
  ~Heartbeat() {
    is_ending_ = true;
    thread_.join();
  }

 private:
  void beat(int self, int count) const;

  std::atomic<bool> is_ending_ = false;
  std::thread thread_;
};

}  // namespace fabricsim::tools
