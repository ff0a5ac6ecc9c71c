// The places at which time was lost, with the evidence against each.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "sim/explain/attribution.h"

namespace fabricsim::sim {

class Places {
 public:
  // `scene` must outlive it.
  explicit Places(const Scene& scene) : scene_{scene} {}

  // One port that stands for the whole link or switch, where that is what failed.
  [[nodiscard]] PortIndex representative(const Share& share) const;

  // Returns the place's number. `share` is the largest of those that make up `lost`, and the
  // history must still cover it.
  std::uint32_t charge(std::uint32_t job, PortIndex place, const Share& share, Time lost);
  // For a cause that stopped the traffic.
  std::uint32_t add_halt(std::uint32_t job, CauseKind kind, std::string where,
                         std::string evidence);

  // By number, with jobs and ports counted within the network.
  [[nodiscard]] std::vector<Findings::Place> describe() const;

 private:
  // Of the time at which a place cost most.
  struct Sighting {
    Share share;
    Time lost;
    PortUse use{};
    double busy = 0;  // These are shares of the time.
    double cut_busy = 0;
    double held = 0;
  };
  struct Entry {
    Findings::Place place;
    Time lost{};
    bool is_sighted = false;
    Sighting worst{};
  };
  // Of the connections that were sending during a sighting.
  struct Census {
    std::map<PortIndex, double> queue_pairs;  // By the ports of the cut that they crossed.
    std::vector<NicId> senders;               // Over the place itself.
  };

  [[nodiscard]] std::optional<NodeId> failed_switch(PortIndex port, Span span) const;
  void count_in(Census& census, const Share& share, ConnectionId connection,
                Path::Crossing crossing) const;
  [[nodiscard]] std::map<std::size_t, Census> take_census() const;
  [[nodiscard]] std::string name(const Entry& entry) const;
  [[nodiscard]] std::string evidence(const Entry& entry, const Census* census) const;
  [[nodiscard]] std::string congestion_evidence(const Sighting& seen, const Census* census) const;
  [[nodiscard]] std::string failure_evidence(const Sighting& seen) const;
  [[nodiscard]] std::string loss_evidence(const Sighting& seen) const;

  const Scene& scene_;
  std::vector<Entry> entries_;
  std::map<std::tuple<std::uint32_t, CauseKind, PortIndex>, std::uint32_t> numbers_;
};

}  // namespace fabricsim::sim
