#include "traffic/collectives/ideal_time.h"

#include <algorithm>
#include <limits>
#include <map>

#include "traffic/collectives/algorithms/all.h"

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
  // A connection's buffer holds two of the ring's steps, and has room again a round trip later.
  const double buffer_bound = (latencies.slice + slowest_hop).real() * 2 * (shape.ranks() - 2);
  return std::max(bus_factor(Collective::allreduce, shape.ranks()) * std::max(sending, lap.real()),
                  buffer_bound);
}

// For how long each NIC and each scale-up link of a group must be busy, in each direction.
class BusyTimes {
 public:
  BusyTimes(const Call& call, const Shape& shape, const BestCase& hardware)
      : positions_{shape.positions()},
        nic_rate_{hardware.nic_payload_bits_per_second},
        scale_up_rate_{hardware.scale_up.rate.real()},
        collective_scale_up_rate_{
            call.algorithm == &kNvls ? hardware.scale_up.reduction_rate().real() : scale_up_rate_},
        ports_(shape.ranks()) {
    for (Rank rank = 0; rank < positions_.size(); ++rank) {
      nic_on_rail_.try_emplace({positions_[rank].server, positions_[rank].rail}, rank);
    }
  }

  void add(const Channel& channel, const Channel::Link& link, double bytes) {
    using Medium = Channel::Medium;
    const Rank from = channel.workers()[link.sender].rank;
    const Rank to = channel.workers()[link.receiver].rank;
    if (link.medium == Medium::network) return add_through_network(from, link.exit, to, bytes);
    const double time = picoseconds_for(bytes, collective_scale_up_rate_);
    if (link.medium != Medium::out_of_switch) ports_[from].scale_up_out += time;
    if (link.medium != Medium::into_switch) ports_[to].scale_up_in += time;
  }

  [[nodiscard]] double longest() const {
    double longest = 0;
    for (const auto& [nic_out, nic_in, scale_up_out, scale_up_in] : ports_) {
      longest = std::max({longest, nic_out, nic_in, scale_up_out, scale_up_in});
    }
    return longest;
  }

 private:
  struct Ports {
    double nic_out = 0;
    double nic_in = 0;
    double scale_up_out = 0;
    double scale_up_in = 0;
  };

  void add_through_network(Rank from, Rank exit, Rank to, double bytes) {
    std::size_t nic = exit;
    if (!positions_.empty() && positions_[exit].rail && positions_[to].rail &&
        positions_[exit].rail != positions_[to].rail) {
      // PXN takes the bytes over the scale-up network: to the receiver if it can, and else to the
      // NIC on the receiver's rail. That one's GPU need not be of the group.
      const bool is_near = positions_[exit].domain == positions_[to].domain;
      nic = is_near
                ? to
                : nic_on_rail_
                      .try_emplace({positions_[exit].server, positions_[to].rail}, ports_.size())
                      .first->second;
      if (nic == ports_.size()) ports_.emplace_back();
      if (nic != from) ports_[from].scale_up_out += picoseconds_for(bytes, scale_up_rate_);
      if (is_near) return;
    }
    ports_[nic].nic_out += picoseconds_for(bytes, nic_rate_);
    ports_[to].nic_in += picoseconds_for(bytes, nic_rate_);
  }

  std::span<const Shape::Position> positions_;
  // In bits per second.
  double nic_rate_;
  double scale_up_rate_;
  double collective_scale_up_rate_;
  std::vector<Ports> ports_;  // By rank, and then those of other GPUs whose NICs relay.
  // By server and rail: a place in `ports_`.
  std::map<std::pair<std::uint32_t, std::optional<std::uint32_t>>, std::size_t> nic_on_rail_;
};

double busiest_link_time(const Call& call, std::span<const Channel* const> channels,
                         const Shape& shape, const BestCase& hardware) {
  BusyTimes busy{call, shape, hardware};
  const double with_flags = 1 + (flags_for(120_B, call.protocol).real() / 120);
  for (const Channel* channel : channels) {
    for (std::uint32_t id = 0; id < channel->links().size(); ++id) {
      busy.add(*channel, channel->links()[id], channel->load(call, id) * with_flags);
    }
  }
  return busy.longest();
}

}  // namespace

bool ideal_counts_hops(const Call& call) {
  return call.algorithm == &kRing && call.request.collective == Collective::allreduce &&
         call.protocol == Protocol::simple;
}

Time ideal_time(const Call& call, std::span<const Channel* const> channels, const Shape& shape,
                const Method& method) {
  const double busy = ideal_counts_hops(call) && !channels.empty()
                          ? ring_allreduce_time(call, shape, method)
                          : busiest_link_time(call, channels, shape, method.hardware);
  return method.nccl.latencies_of(call.protocol).launch +
         Time{static_cast<std::int64_t>(std::min(busy, kEndOfTime.real()))};
}

}  // namespace fabricsim::traffic
