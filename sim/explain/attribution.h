// Splits the time that a critical path lost among causes (docs/guide/explain.md has the rules).
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "sim/explain/critical_path.h"
#include "sim/explain/scene.h"

namespace fabricsim::sim {

inline constexpr PortIndex kNowhere = std::numeric_limits<PortIndex>::max();

struct Share {
  CauseKind kind = CauseKind::oversubscription;
  PortIndex place = kNowhere;  // For a straggler, a GPU.
  double lost_ps = 0;
  std::size_t leg = 0;
  Span span;
  // Where the transfer felt it, if that is elsewhere: the port that was held, or overloaded.
  PortIndex felt_at = kNowhere;
  // Its part of the leg's wait behind the job's own bytes, which is not counted as lost.
  double behind_own_ps = 0;
};

class Attribution {
 public:
  // `scene` must outlive it.
  explicit Attribution(Scene& scene);

  // The legs are those of one path. The shares come in their order.
  std::vector<Share> split(std::span<const Leg> legs);

 private:
  class LegAnalysis;

  // The connections that use one NIC in one direction. Empty unless they are of several jobs.
  using Company = std::vector<ConnectionId>;

  // By port: whether the job's data crosses it on the healthy fabric.
  const std::vector<bool>& ports_of(std::uint32_t job);

  Scene& scene_;
  std::vector<Company> senders_;  // By NIC, as are the receivers. Both are empty with one job.
  std::vector<Company> receivers_;
  std::map<std::uint32_t, std::vector<bool>> ports_of_;
  std::optional<double> worst_healthy_load_;
};

// All that a leg's packets may have crossed. It has no crossings if the leg used no NIC.
Path path_of(const Scene& scene, const Leg& leg, Direction way);
inline Direction direction_of(const Leg& leg) {
  return leg.kind == Mark::Kind::clear_to_send ? Direction::replies : Direction::data;
}

}  // namespace fabricsim::sim
