// The order in which NCCL serves a rank's peers, and the channels on which it does so (src/init.cc
// and src/include/channel.h).
#pragma once

#include <cstdint>
#include <vector>

#include "traffic/collectives/shape.h"

namespace fabricsim::traffic {

// The ranks fall into teams of equal size, usually the servers. A rank sends to one peer in each
// round, and to a whole team before the next. All teams send to the team at the same distance, and
// the distances follow (x² + x) / 2, so that near and far traffic mix.
class SendSchedule {
 public:
  // A channel runs its part of this many consecutive rounds together, and then goes on.
  static constexpr Rank kRoundsPerBatch = 8;

  // One channel's part of what a rank sends to a peer.
  struct Transfer {
    Rank round = 0;
    Rank sender = 0;
    Rank receiver = 0;
    std::int64_t part = 0;
  };

  // `channels` is a power of two, and each peer has `parts` of them.
  SendSchedule(const Shape& shape, std::int64_t channels, std::int64_t parts);

  [[nodiscard]] Rank team_size() const { return team_size_; }

  // Returns a collective's transfers on one channel, in the order of their rounds.
  [[nodiscard]] std::vector<Transfer> transfers_on(std::int64_t channel,
                                                   Collective collective) const;

 private:
  [[nodiscard]] Rank teams() const { return ranks_ / team_size_; }
  [[nodiscard]] Rank receiver_in(Rank round, Rank sender) const;
  [[nodiscard]] Rank round_between(Rank sender, Rank receiver) const;
  // Returns which part of a round lies on a channel. If that is `parts_` or more, none does.
  [[nodiscard]] std::int64_t part_on(std::int64_t channel, Rank round) const;

  Rank ranks_;
  Rank team_size_;
  bool is_wide_;  // Whether the group has several islands.
  std::int64_t channels_;
  std::int64_t parts_;
  std::vector<Rank> distances_;  // Between teams, in the order of their rounds.
  std::vector<Rank> turns_;      // By distance, its place in that list.
};

}  // namespace fabricsim::traffic
