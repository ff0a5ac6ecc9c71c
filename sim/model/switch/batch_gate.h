// Decides whether a switch may run a window as a batch: whether no ingress can come to pause in it.
//
// Batches keep no accounts of the buffer. The gate only bounds what an ingress may hold by now, and
// counts the queues anew when that bound gets near the threshold, or when batches end.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "sim/engine/inbox.h"
#include "sim/model/switch/switch_port.h"

namespace fabricsim::sim {

class BatchGate {
 public:
  struct Pass {
    bool has_overtakers = false;
  };

  explicit BatchGate(const NodeSetup& setup)
      : largest_frame_{setup.config().transport.largest_frame()},
        releases_at_start_{setup.config().switches.release == BufferRelease::start_of_sending} {
    for (const Link& link : setup.node().ports) fastest_ = std::max(fastest_, link.rate);
  }

  // Whether the last window was a batch.
  [[nodiscard]] bool is_open() const { return is_open_; }

  template <class Features>
  std::optional<Pass> admit(const Batch<typename Features::Packet>& batch, AckClass ack_class,
                            std::span<SwitchPort<Features>> ports, Admission<Features>& admission) {
    if (per_window_ == Bytes{}) {
      per_window_ = bytes_in(batch.end - batch.start, fastest_) + largest_frame_;
    }
    const Bytes arriving = largest_frame_ * std::ssize(batch.arrivals);
    const auto has_room_for = [&](std::int64_t windows) {
      return admission.could_take(most_held_ + (std::min(per_window_, arriving) * windows),
                                  gained_ + (arriving * windows));
    };
    if (!is_open_ && std::ranges::any_of(ports, [](const auto& port) {
          return (port.pausing | port.announced) != 0;
        })) {
      return std::nullopt;
    }
    if (!is_open_ || !has_room_for(1)) {
      if (is_open_) recount(ports, admission);
      most_held_ = admission.most_held();
      gained_ = {};
      // The next count must not cost more than the batches until then save.
      if (!has_room_for(1 + (admission.held().count() / std::max(arriving, largest_frame_).count() /
                             kCountsPerSaving))) {
        return std::nullopt;
      }
    }
    bool has_pause = false;
    Pass pass;
    for (const auto& [key, packet] : batch.arrivals) {
      has_pause |= packet.is_flow_control();
      pass.has_overtakers |= overtakes<Features>(packet.label, ack_class);
    }
    if (has_pause) return std::nullopt;
    most_held_ += std::min(per_window_, arriving);
    gained_ += arriving;
    is_open_ = true;
    return pass;
  }

  // Makes the accounts right again. Returns false if the last window was no batch.
  template <class Features>
  bool close(std::span<SwitchPort<Features>> ports, Admission<Features>& admission) {
    if (!std::exchange(is_open_, false)) return false;
    recount(ports, admission);
    return true;
  }

 private:
  // So many packets can be counted in the time that a batch saves on one.
  static constexpr std::int64_t kCountsPerSaving = 6;

  template <class Features>
  [[gnu::noinline]] void recount(std::span<SwitchPort<Features>> ports,
                                 Admission<Features>& admission) const {
    admission.forget_all();
    for (SwitchPort<Features>& port : ports) {
      if (releases_at_start_) port.unreleased_bytes = 0;
      admission.charge(port.unreleased, Bytes{port.unreleased_bytes});
      const auto& packets = port.queue(0).packets;
      for (std::uint32_t place = 0; place < packets.size(); ++place) {
        admission.charge(packets[place].ingress, packets[place].packet.size());
      }
    }
  }

  Bytes largest_frame_;
  Rate fastest_;
  Bytes per_window_;  // The most that comes in by one port in a window.
  Bytes most_held_;   // No ingress holds more.
  Bytes gained_;      // The most that all together hold beyond what the accounts say.
  bool releases_at_start_;
  bool is_open_ = false;
};

}  // namespace fabricsim::sim
