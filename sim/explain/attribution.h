// Splits the time that a critical path lost among causes (docs/guide/explain.md has the rules).
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "sim/explain/idle_time.h"
#include "sim/record/recording.h"

namespace fabricsim::sim {

inline constexpr PortIndex kNowhere = std::numeric_limits<PortIndex>::max();

// Places beyond the ports are the servers, which stand for their scale-up links.
inline PortIndex place_of_server(const Recording& recording, GpuId gpu) {
  return static_cast<PortIndex>(recording.layout.port_count() +
                                recording.subnet.network.server_of(gpu));
}

// The part of one leg's delay that is attributed to one cause at one place.
struct Share {
  CauseKind kind = CauseKind::oversubscription;
  PortIndex place = kNowhere;  // For a straggler, a GPU. See also place_of_server().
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

  // Splits the delays of the legs of one path, and for a job with steps also their time of travel.
  // The shares come in the order of their legs.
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

}  // namespace fabricsim::sim
