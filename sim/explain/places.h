// The places at which time was lost, with the evidence for each.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "sim/explain/attribution.h"

namespace fabricsim::sim {

class Places {
 public:
  // `recording` must outlive it.
  explicit Places(const Recording& recording) : recording_{recording} {}

  // Returns one port that stands for the whole link or switch, where that is what failed.
  [[nodiscard]] PortIndex representative(const Share& share) const;

  // Returns the place's number. `share` is the largest of those that make up `lost`, and the
  // history must still cover it.
  std::uint32_t charge(std::uint32_t job, PortIndex place, const Share& share, Time lost);
  // Returns the number of the place that stands for what no rule explains.
  std::uint32_t unexplained(std::uint32_t job);
  // Adds a cause that stopped the traffic, and returns its place's number.
  std::uint32_t add_halt(std::uint32_t job, CauseKind kind, std::string where,
                         std::string evidence);

  // Returns the places by number, with jobs and ports counted within the network.
  [[nodiscard]] std::vector<Findings::Place> describe() const;

 private:
  // What was measured at a place during the span in which it cost most.
  struct Evidence {
    Share share;
    Time lost;
    PortUse use{};
    double busy = 0;  // This and the next two are shares of the span.
    double cut_busy = 0;
    double held = 0;
  };
  struct Entry {
    Findings::Place place;
    Time lost{};
    bool has_evidence = false;
    Evidence worst{};
  };
  // The queue pairs and NICs that were sending during the span of an Evidence.
  struct QueuePairCount {
    std::map<PortIndex, double> queue_pairs;  // By the ports of the cut that they crossed.
    std::vector<NicId> senders;               // The NICs that sent over the place itself.
  };

  [[nodiscard]] std::optional<NodeId> failed_switch(PortIndex port, Span span) const;
  void count_in(QueuePairCount& counted_pairs, const Share& share, ConnectionId connection,
                Path::Crossing crossing) const;
  [[nodiscard]] std::map<std::size_t, QueuePairCount> count_queue_pairs() const;
  [[nodiscard]] std::string name(const Entry& entry) const;
  [[nodiscard]] std::string evidence(const Entry& entry, const QueuePairCount* counted_pairs) const;
  [[nodiscard]] std::string congestion_evidence(const Evidence& seen,
                                                const QueuePairCount* counted_pairs) const;
  [[nodiscard]] std::string failure_evidence(const Evidence& seen) const;
  [[nodiscard]] std::string loss_evidence(const Evidence& seen) const;
  [[nodiscard]] std::string window_evidence(const Evidence& seen) const;
  [[nodiscard]] std::string latency_at(PortIndex place) const;
  [[nodiscard]] bool is_server(const Share& share) const {
    return share.kind != CauseKind::straggler && share.place >= recording_.layout.port_count();
  }

  const Recording& recording_;
  std::vector<Entry> entries_;
  std::map<std::tuple<std::uint32_t, CauseKind, PortIndex>, std::uint32_t> numbers_;
};

}  // namespace fabricsim::sim
