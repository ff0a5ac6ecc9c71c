#include "traffic/collectives/send_schedule.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace fabricsim::traffic {

SendSchedule::SendSchedule(const Shape& shape, std::int64_t channels, std::int64_t parts)
    : ranks_{shape.ranks()},
      team_size_{shape.islands() > 1 ? kRoundsPerBatch : ranks_},
      is_wide_{shape.islands() > 1},
      channels_{channels},
      parts_{parts} {
  for (Rank island = 0; island < shape.islands(); ++island) {
    team_size_ = std::gcd(team_size_, shape.size_of(island));
  }
  // The formula visits every distance only modulo a power of two.
  const Rank modulus = std::bit_ceil(teams());
  turns_.resize(teams());
  for (Rank x = 0, distance = 0; x < modulus; distance = (distance + ++x) % modulus) {
    if (distance >= teams()) continue;
    turns_[distance] = static_cast<Rank>(distances_.size());
    distances_.push_back(distance);
  }
}

Rank SendSchedule::receiver_in(Rank round, Rank sender) const {
  const Rank team = ((sender / team_size_) + distances_[round / team_size_]) % teams();
  return (team * team_size_) + ((sender + round) % team_size_);
}

Rank SendSchedule::round_between(Rank sender, Rank receiver) const {
  const Rank distance = (teams() + (receiver / team_size_) - (sender / team_size_)) % teams();
  return (turns_[distance] * team_size_) + ((ranks_ + receiver - sender) % team_size_);
}

// A round's parts lie on consecutive channels. The first is its number with the bits reversed,
// which keeps neighbouring rounds apart. Between islands, the rounds of one team share their
// channels.
std::int64_t SendSchedule::part_on(std::int64_t channel, Rank round) const {
  std::int64_t first = 0;
  const Rank number = is_wide_ ? round / team_size_ : round;
  for (std::int64_t bit = 1; bit < channels_; bit *= 2) {
    first = (2 * first) + ((number & bit) != 0 ? 1 : 0);
  }
  return (channels_ + channel - first) % channels_;
}

std::vector<SendSchedule::Transfer> SendSchedule::transfers_on(std::int64_t channel,
                                                               Collective collective) const {
  std::vector<Transfer> transfers;
  if (collective == Collective::alltoall) {
    for (Rank round = 1; round < ranks_; ++round) {
      const std::int64_t part = part_on(channel, round);
      for (Rank sender = 0; sender < ranks_ && part < parts_; ++sender) {
        transfers.push_back({round, sender, receiver_in(round, sender), part});
      }
    }
    return transfers;
  }

  const auto add = [&](Rank sender, Rank receiver) {
    const Rank round = round_between(sender, receiver);
    const std::int64_t part = part_on(channel, round);
    if (sender != receiver && part < parts_) transfers.push_back({round, sender, receiver, part});
  };
  for (Rank rank = 0; rank < (collective == Collective::send ? 1 : ranks_); ++rank) {
    if (collective == Collective::scatter) {
      add(0, rank);
    } else {
      add(rank, collective == Collective::gather ? 0 : (rank + 1) % ranks_);
    }
  }
  std::ranges::stable_sort(transfers, {}, &Transfer::round);
  return transfers;
}

}  // namespace fabricsim::traffic
