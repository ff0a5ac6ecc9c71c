// The part of a job that runs in a network switch which reduces (SHARP).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "traffic/collectives/communicators.h"

namespace fabricsim::traffic {

// It only answers what arrives: once a worker has a slice from each of its inputs, it sends one to
// each of its outputs. It knows their sizes, because a group makes the same calls in every step.
class AggregationNode final : public sim::JobPart {
 public:
  // `plan` must outlive it.
  AggregationNode(const Communicators& plan, sim::NodeId server);

  void on_start(sim::Host& /*host*/) override {}
  void on_signal(sim::Host& /*host*/, const sim::Signal& /*signal*/) override {}
  void on_received(sim::Host& host, sim::ConnectionId connection) override;
  void add_to(sim::JobTotals& totals) const override;

 private:
  // A worker's next slice. Each of its steps has one.
  struct Cursor {
    std::size_t call = 0;  // An index into Communicators::Instance::calls.
    std::int64_t step = 0;
  };

  const Communicators& plan_;
  std::span<const Communicators::Aggregator> workers_;  // These three lists are by slot.
  std::vector<Cursor> cursors_;
  std::vector<std::int32_t> waiting_;  // For each input, the slices that have arrived.
  sim::MessageCount sent_;
};

}  // namespace fabricsim::traffic
