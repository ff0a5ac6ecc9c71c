// The processes among which one run is spread, as under MPI. Rank 0 leads: it drives the run and
// has its results. The others follow: each runs its share of the servers and switches.
#pragma once

#include <cstddef>

#include "sim/base/message.h"

namespace fabricsim::sim {

// Only the thread that runs the simulation calls it.
class Ranks {
 public:
  static constexpr std::size_t kLeader = 0;
  static constexpr std::size_t kMost = 32'768;

  virtual ~Ranks() = default;

  [[nodiscard]] virtual std::size_t self() const = 0;
  [[nodiscard]] virtual std::size_t count() const = 0;
  // Does not wait for the receiver. Messages from one rank to another arrive in order.
  virtual void send(std::size_t to, Message message) = 0;
  // Waits for the next message from that rank.
  virtual Message receive(std::size_t from) = 0;

  [[nodiscard]] bool leads() const { return self() == kLeader; }
  void send_to_others(const Message& message) {
    for (std::size_t step = 1; step < count(); ++step) send((self() + step) % count(), message);
  }
};

}  // namespace fabricsim::sim
