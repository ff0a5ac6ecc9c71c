// Splits the time that a critical path lost among causes (docs/guide/explain.md has the rules).
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "sim/explain/critical_path.h"
#include "sim/record/recording.h"

namespace fabricsim::sim {

inline constexpr PortIndex kNowhere = std::numeric_limits<PortIndex>::max();

// The part of one leg's delay that is attributed to one cause at one place.
struct Share {
  CauseKind kind = CauseKind::oversubscription;
  PortIndex place = kNowhere;  // For a straggler, a GPU.
  double lost_ps = 0;
  std::size_t leg = 0;
  Span span;
  // Where the transfer felt it, if that is elsewhere: the port that was held, or overloaded.
  PortIndex felt_at = kNowhere;
  // This share's part of the leg's wait behind the job's own bytes, which is not counted as lost.
  double behind_own_ps = 0;
};

class Attribution {
 public:
  // `recording` must outlive it.
  explicit Attribution(Recording& recording);

  // Splits the delays of the legs of one path. The shares come in the order of their legs.
  std::vector<Share> split(std::span<const Leg> legs);

 private:
  class LegAnalysis;

  // The connections that use one NIC in one direction. Empty unless they are of several jobs.
  using Sharers = std::vector<ConnectionId>;

  // Returns, for each port, whether the job's data crosses it on the healthy fabric.
  const std::vector<bool>& ports_of(std::uint32_t job);

  Recording& recording_;
  std::vector<Sharers> senders_;  // This list and the next are by NIC, and empty with one job.
  std::vector<Sharers> receivers_;
  std::map<std::uint32_t, std::vector<bool>> ports_of_;
  std::optional<double> worst_healthy_load_;
};

// Returns all ports that a leg's packets may have crossed, which are none if the leg used no NIC.
Path path_of(const Recording& recording, const Leg& leg, Direction direction);
inline Direction direction_of(const Leg& leg) {
  return leg.kind == WaitKind::clear_to_send ? Direction::replies : Direction::data;
}

}  // namespace fabricsim::sim
