#include "sim/model/cluster_of.h"
#include "sim/model/nic/plain_nics.h"
#include "sim/model/switch/plain_switch.h"

namespace fabricsim::sim {
namespace {

class PlainCluster final : public ClusterOf<Packet, PlainNics, PlainSwitch> {
 public:
  using ClusterOf::ClusterOf;

  [[nodiscard]] Totals totals() const override {
    Totals totals;
    for (const Hardware& part : hardware()) {
      for (const auto& server : part.servers) server.nics().add_to(totals);
    }
    return totals;
  }

  // It has no alarms, so it runs out of events, and it cannot stall.
  [[nodiscard]] std::optional<Time> at_rest_since() const override { return std::nullopt; }
  [[nodiscard]] Stall stall(std::size_t /*part*/) const override { return {}; }
  // It has no congestion control, and so learns nothing.
  [[nodiscard]] WarmState warm_state(std::size_t /*part*/) const override { return {}; }
  [[nodiscard]] bool is_plain() const override { return true; }
};

}  // namespace

std::unique_ptr<Cluster> make_plain_cluster(std::span<const Subnet> subnets, std::uint64_t seed) {
  return std::make_unique<PlainCluster>(subnets, seed);
}

}  // namespace fabricsim::sim
