#include "traffic/collectives/ideal_time.h"

#include <algorithm>
#include <limits>

namespace fabricsim::traffic {
namespace {

double ring_allreduce_time(const Call& call, const Shape& shape, const Method& method) {
  const BestCase& hardware = method.hardware;
  const Latencies& latencies = method.nccl.latencies_of(call.protocol);
  const Time between_islands = hardware.nic_to_nic + latencies.proxy;
  double bits_per_second = std::numeric_limits<double>::infinity();
  Time lap = latencies.slice * shape.ranks();
  Time slowest_hop;
  const double limit = scale_up_limit(shape, method);
  const std::int64_t saved_hops = crosses_nics(shape, method) ? 1 : 0;
  for (Rank island = 0; island < shape.islands(); ++island) {
    const std::int64_t gpus = shape.size_of(island);
    if (gpus > 1) {
      bits_per_second = std::min(bits_per_second, limit);
      lap += hardware.scale_up.latency * (gpus - saved_hops);
      slowest_hop = std::max(slowest_hop, hardware.scale_up.latency);
    }
    if (shape.islands() > 1) {
      const auto nics = static_cast<double>(std::min(call.channels, gpus));
      bits_per_second = std::min(bits_per_second, nics * hardware.nic_payload_bits_per_second);
      lap += between_islands;
      // A clear-to-send does not pass the proxy.
      slowest_hop = std::max(
          slowest_hop, hardware.nic_to_nic + (latencies.proxy / 2) +
                           (gpus > 1 && saved_hops == 0 ? hardware.scale_up.latency : Time{}));
    }
  }
  const double sending = picoseconds_for(call.request.size.real(), bits_per_second);
  // The window holds two of the ring's steps, and opens again a round trip later.
  const double windowed = (latencies.slice + slowest_hop).real() * 2 * (shape.ranks() - 2);
  return std::max(bus_factor(Collective::allreduce, shape.ranks()) * std::max(sending, lap.real()),
                  windowed);
}

double busiest_link_time(const Call& call, std::span<const Channel* const> channels,
                         const Shape& shape, const BestCase& hardware) {
  using Medium = Channel::Medium;
  // By rank: its NIC out and in, and its scale-up link out and in.
  std::vector<std::array<double, 4>> busy(shape.ranks());
  const double with_flags = 1 + (flags_for(120_B, call.protocol).real() / 120);
  const Rate scale_up = call.algorithm == Algorithm::nvls ? hardware.scale_up.reduction_rate()
                                                          : hardware.scale_up.rate;
  for (const Channel* channel : channels) {
    for (std::uint32_t id = 0; id < channel->links().size(); ++id) {
      const Channel::Link& link = channel->links()[id];
      const Rank to = channel->workers()[link.receiver].rank;
      const double bytes = channel->load(call, id) * with_flags;
      if (link.medium == Medium::network) {
        busy[link.exit][0] += picoseconds_for(bytes, hardware.nic_payload_bits_per_second);
        busy[to][1] += picoseconds_for(bytes, hardware.nic_payload_bits_per_second);
        continue;
      }
      const double time = picoseconds_for(bytes, scale_up.real());
      busy[channel->workers()[link.sender].rank][2] +=
          link.medium == Medium::out_of_switch ? 0 : time;
      busy[to][3] += link.medium == Medium::into_switch ? 0 : time;
    }
  }
  double longest = 0;
  for (const auto& times : busy) longest = std::max(longest, std::ranges::max(times));
  return longest;
}

}  // namespace

Time ideal_time(const Call& call, std::span<const Channel* const> channels, const Shape& shape,
                const Method& method) {
  const double busy = ideal_counts_hops(call) && !channels.empty()
                          ? ring_allreduce_time(call, shape, method)
                          : busiest_link_time(call, channels, shape, method.hardware);
  return method.nccl.latencies_of(call.protocol).launch +
         Time{static_cast<std::int64_t>(std::min(busy, kEndOfTime.real()))};
}

}  // namespace fabricsim::traffic
