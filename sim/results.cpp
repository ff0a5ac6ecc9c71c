#include "sim/results.h"

#include <fmt/format.h>

#include "sim/random.h"

namespace fabricsim::sim {
namespace {

class Digest {
 public:
  void add(const auto&... values) { (add_one(values), ...); }
  [[nodiscard]] std::uint64_t value() const { return hash_; }

 private:
  void add_one(std::integral auto value) { hash_ = fold(hash_, static_cast<std::uint64_t>(value)); }
  template <class Unit>
  void add_one(Quantity<Unit> value) {
    add_one(value.count());
  }

  std::uint64_t hash_ = 0;
};

}  // namespace

std::string digest(const Results& results) {
  Digest digest;
  const Totals& totals = results.totals;
  digest.add(results.completed(), results.end, totals.sent, totals.delivered, totals.through_spines,
             totals.data_packet_hops, totals.drops, totals.pfc_pauses);
  for (const FlowRecord& flow : results.flows) {
    digest.add(flow.job, flow.source, flow.destination, flow.bytes, flow.switch_hops, flow.start,
               flow.finish);
  }
  for (const auto& [job, step, times, pfc_pauses] : results.steps) {
    // Relative to the step's start, so that a step shifted in time folds in the same values.
    digest.add(job, times.collective_start - times.start, times.collective_finish - times.start,
               times.finish - times.start, pfc_pauses);
  }
  for (const PortRecord& port : results.ports) {
    const auto& [tx_bytes, pauses_sent, paused, peak_queue, drops] = port.counters;
    digest.add(port.node, port.peer, tx_bytes, pauses_sent, paused, peak_queue, drops);
  }
  return fmt::format("{:016x}", digest.value());
}

}  // namespace fabricsim::sim
