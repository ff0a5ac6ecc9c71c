#include "traffic/ideal_time.h"

#include <algorithm>
#include <limits>

namespace fabricsim::traffic {

Time ideal_time(const TrainingJob& job, const BestCase& hardware) {
  const TrainingConfig& config = job.config();
  const Group& group = job.groups().front();  // All have the same shape.
  const std::int64_t ranks = rank_count(group);
  const std::int64_t channels = channel_count(group, config.size, config.nccl.channels);

  double bits_per_second = std::numeric_limits<double>::infinity();
  Time lap = config.nccl.slice_latency * ranks;
  Time slowest_hop;
  for (const Island& island : group) {
    if (island.size() > 1) {
      bits_per_second = std::min(bits_per_second, hardware.scale_up.rate.real());
      lap += hardware.scale_up.latency * std::ssize(island);
      slowest_hop = std::max(slowest_hop, hardware.scale_up.latency);
    }
    if (group.size() > 1) {
      const auto nics = static_cast<double>(std::min(channels, std::ssize(island)));
      bits_per_second = std::min(bits_per_second, nics * hardware.nic_payload_bits_per_second);
      lap += hardware.nic_to_nic;
      slowest_hop =
          std::max(slowest_hop,
                   hardware.nic_to_nic + (island.size() > 1 ? hardware.scale_up.latency : Time{}));
    }
  }
  const double sending = config.size.real() * 8 * kPicosecondsPerSecond / bits_per_second;
  // The window holds two of the ring's steps, and opens again a round trip later.
  const double windowed =
      (config.nccl.slice_latency + slowest_hop).real() * 2 * static_cast<double>(ranks - 2);
  const double busy = std::max(bus_factor(ranks) * std::max(sending, lap.real()), windowed);
  return config.nccl.launch_latency +
         Time{static_cast<std::int64_t>(std::min(busy, kEndOfTime.real()))};
}

}  // namespace fabricsim::traffic
