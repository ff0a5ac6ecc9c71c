// Hands a program's collectives on whole, for a run that does not go through their slices.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/api/job.h"
#include "traffic/collectives/channel_runner.h"

namespace fabricsim::traffic {

// Carries out the calls of one job.
class CallTaker {
 public:
  virtual ~CallTaker() = default;

  // Called when one rank makes a call. When the call has ended for that rank, the taker must give
  // its server's part the signal end_of(member, token).
  virtual void take(Communicators::MemberId member, const Request& request,
                    std::uint32_t token) = 0;

  static sim::Signal end_of(Communicators::MemberId member, std::uint32_t token) {
    return {.kind = ChannelRunner::kFirstSignalKind, .subject = member, .first = token};
  }
};

// Takes the place of a ChannelRunner in a program's part.
class WholeCalls {
 public:
  // `taker` must outlive it.
  explicit WholeCalls(CallTaker& taker) : taker_{&taker} {}

  void call(sim::Host& /*host*/, Communicators::MemberId member, const Request& request,
            std::uint32_t token) {
    taker_->take(member, request, token);
  }
  static std::optional<ChannelRunner::FinishedCall> on_signal(sim::Host& /*host*/,
                                                              const sim::Signal& signal) {
    return {{signal.subject, static_cast<std::uint32_t>(signal.first)}};
  }

  // It has no connections, and sends nothing itself.
  static void on_received(sim::Host& /*host*/, sim::ConnectionId /*connection*/) {}
  static void on_clear_to_send(sim::Host& /*host*/, sim::ConnectionId /*connection*/) {}
  static sim::MessageCount sent() { return {}; }

 private:
  CallTaker* taker_;
};

}  // namespace fabricsim::traffic
