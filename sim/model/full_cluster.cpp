#include "sim/model/cluster_of.h"
#include "sim/model/nic/nics.h"
#include "sim/model/switch/switch.h"

namespace fabricsim::sim {
namespace {

template <class P>
class FullCluster final : public ClusterOf<P, FullNics<P>, FullSwitch<P>> {
 public:
  using ClusterOf<P, FullNics<P>, FullSwitch<P>>::ClusterOf;

  [[nodiscard]] Totals totals() const override {
    auto totals = sum_over_units<Totals>();
    TimeCover timeout_waits;
    for (const auto& part : this->hardware()) {
      for (const Sender& sender : part.pairs.senders) totals.rate_cuts += sender.rate_cuts();
      for (const auto& server : part.servers) server.nics().add_to(timeout_waits);
    }
    totals.timeout_wait = std::move(timeout_waits).length();
    return totals;
  }

  [[nodiscard]] std::optional<Time> at_rest_since() const override {
    const auto will_send = [](const ReceivingEnd& end) { return end.deadline() != kEndOfTime; };
    Time last_reply;
    for (const auto& part : this->hardware()) {
      if (std::ranges::any_of(part.pairs.receivers, will_send)) return std::nullopt;
      for (const auto& server : part.servers) {
        last_reply = std::max(last_reply, server.last_reply());
      }
    }
    const auto activity = sum_over_units<Activity>();
    if (activity.pending != 0) return std::nullopt;
    return std::max(activity.last_end, last_reply);
  }

  [[nodiscard]] Stall stall(std::size_t index) const override {
    const auto& part = this->hardware()[index];
    Stall stall;
    for (const auto& each : part.switches) each.add_to(stall);
    for (QueuePairId id = 0; id < part.pairs.senders.size(); ++id) {
      for (const RetryTimer& timer :
           {part.pairs.senders[id].timer(), part.pairs.receivers[id].clear_to_send_timer}) {
        if (!timer.gave_up()) continue;
        stall.retries_exhausted.push_back({.time = timer.gave_up_at(), .queue_pair = id});
        break;
      }
    }
    return stall;
  }

  [[nodiscard]] WarmState warm_state(std::size_t index) const override {
    const auto& part = this->hardware()[index];
    WarmState state;
    for (const Sender& sender : part.pairs.senders) state.controls.push_back(sender.warm_state());
    for (const auto& each : part.switches) state.marking.push_back(each.marking_draws());
    return state;
  }

  [[nodiscard]] bool is_plain() const override { return false; }

 private:
  template <class Sum>
  [[nodiscard]] Sum sum_over_units() const {
    Sum sum;
    for (const auto& part : this->hardware()) {
      for (const auto& server : part.servers) server.nics().add_to(sum);
      for (const auto& each : part.switches) each.add_to(sum);
    }
    return sum;
  }
};

}  // namespace

std::unique_ptr<Cluster> make_full_cluster(std::span<const Subnet> subnets, std::uint64_t seed) {
  const bool needs_telemetry = std::ranges::any_of(subnets, [](const Subnet& subnet) {
    return subnet.config.congestion.traits().telemetry > Bytes{};
  });
  if (needs_telemetry) return std::make_unique<FullCluster<TelemetryPacket>>(subnets, seed);
  return std::make_unique<FullCluster<FullPacket>>(subnets, seed);
}

}  // namespace fabricsim::sim
