#include "traffic/collectives/ideal_time.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "traffic/collectives/algorithms/all.h"
#include "traffic/collectives/thread_block.h"

namespace fabricsim::traffic {
namespace {

double ring_allreduce_time(const Call& call, const Shape& shape, const Graphs& graphs,
                           const Method& method) {
  const BestCase& hardware = method.hardware;
  const Latencies& latencies = method.nccl.latencies_of(call.protocol);
  const Time between_islands = hardware.nic_to_nic + latencies.proxy;
  double bits_per_second = std::numeric_limits<double>::infinity();
  Time lap = latencies.slice * shape.ranks();
  Time slowest_hop;
  for (Rank island = 0; island < shape.islands(); ++island) {
    const std::int64_t gpus = shape.size_of(island);
    // The last GPU sends by its own NIC if the ring crosses NICs, or if it shares the first's.
    const bool shares_nics = shape.islands() > 1 && shape.nics_in(island) < gpus;
    const std::int64_t saved_hops = graphs.crosses_nics || shares_nics ? 1 : 0;
    if (gpus > 1) {
      bits_per_second =
          std::min(bits_per_second, hardware.scale_up.rate.real() * static_cast<double>(gpus) /
                                        static_cast<double>(gpus - saved_hops));
      lap += hardware.scale_up.latency * (gpus - saved_hops);
      slowest_hop = std::max(slowest_hop, hardware.scale_up.latency);
    }
    if (shape.islands() > 1) {
      const auto nics = static_cast<double>(
          std::min<std::int64_t>({call.channels, graphs.channels_per_run, shape.nics_in(island)}));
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
  BusyTimes(const Shape& shape, const Method& method)
      : shape_{shape}, method_{method}, hardware_{method.hardware}, gpus_(shape.ranks()) {}

  void add(const Channel& channel, const Channel::Link& link, double bytes) {
    using Medium = Channel::Medium;
    const Rank from = channel.workers()[link.sender].rank;
    const Rank to = channel.workers()[link.receiver].rank;
    if (link.medium == Medium::network) return add_through_network(from, link.exit, to, bytes);
    const sim::ScaleUpConfig& scale_up = hardware_.scale_up;
    const Rate rate = link.medium == Medium::scale_up ? scale_up.rate : scale_up.reduction_rate();
    if (link.medium != Medium::out_of_switch) {
      gpus_[from].out += picoseconds_for(bytes, rate.real());
    }
    if (link.medium != Medium::into_switch) gpus_[to].in += picoseconds_for(bytes, rate.real());
  }

  [[nodiscard]] double longest() const {
    double longest = 0;
    for (const Port& gpu : gpus_) longest = std::max({longest, gpu.out, gpu.in});
    for (const auto& [place, nic] : nics_) longest = std::max({longest, nic.out, nic.in});
    return longest;
  }

 private:
  struct Port {
    double out = 0;
    double in = 0;
  };

  // An aggregation node, whose rank is beyond the group's, is never the limit.
  void add_through_network(Rank from, Rank exit, Rank to, double bytes) {
    const double on_nic = picoseconds_for(bytes, hardware_.nic_payload_bits_per_second);
    if (from < shape_.ranks()) {
      const Shape::Position& out = shape_.position_of(exit);
      std::uint32_t rail = out.rail;
      bool leaves_domain = true;
      if (method_.relays == Relays::in_server && to < shape_.ranks()) {
        // PXN then takes the bytes to the receiver if it can, and else to the NIC on its rail.
        rail = shape_.position_of(to).rail;
        leaves_domain = rail == out.rail || out.domain != shape_.position_of(to).domain;
      }
      if (exit != from || rail != out.rail) {
        gpus_[from].out += picoseconds_for(bytes, hardware_.scale_up.rate.real());
      }
      if (!leaves_domain) return;
      nics_[{out.server, rail}].out += on_nic;
    }
    if (to < shape_.ranks()) {
      nics_[{shape_.position_of(to).server, shape_.position_of(to).rail}].in += on_nic;
    }
  }

  const Shape& shape_;
  const Method& method_;
  const BestCase& hardware_;
  std::vector<Port> gpus_;                                        // By rank.
  std::map<std::pair<std::uint32_t, std::uint32_t>, Port> nics_;  // By server and rail.
};

double busiest_link_time(const Call& call, std::span<const Channel* const> channels,
                         const Shape& shape, const Method& method) {
  BusyTimes busy{shape, method};
  const double with_flags = 1 + (flags_for(120_B, call.protocol).real() / 120);
  for (const Channel* channel : channels) {
    for (std::uint32_t id = 0; id < channel->links().size(); ++id) {
      busy.add(*channel, channel->links()[id], channel->load(call, id) * with_flags);
    }
  }
  return busy.longest();
}

// Returns for how long one thread block of a channel is busy: the first that writes for a NIC, or
// else the first that sends at all.
double thread_block_time(const Call& call, const Channel& channel, const NcclConfig& nccl) {
  const auto is_from_gpu = [&](const Channel::Link& link) {
    return channel.workers()[link.sender].is_on_gpu();
  };
  auto link = std::ranges::find_if(channel.links(), [&](const Channel::Link& each) {
    return each.is_for_nic && is_from_gpu(each);
  });
  if (link == channel.links().end()) link = std::ranges::find_if(channel.links(), is_from_gpu);
  if (link == channel.links().end()) return 0;

  const Channel::Worker& chosen = channel.workers()[link->sender];
  double busy = 0;
  for (const std::uint32_t id : channel.workers_of(chosen.rank)) {
    const Channel::Worker& worker = channel.workers()[id];
    if (worker.thread_block != chosen.thread_block) continue;
    for (std::int64_t index = 0; index < channel.steps(call, id); ++index) {
      const Step step = channel.step(call, id, index);
      if (step.slices == 0 || step.data.size == Bytes{}) continue;
      if (const std::optional<Rate> rate = copy_rate(nccl, call.protocol, worker, step)) {
        busy += picoseconds_for(step.data.size.real(), rate->real());
      }
      if (posts_for_nic(channel, worker, step)) {
        busy += call.post_time.real() * std::ceil(step.data.size.real() / step.slice.real());
      }
    }
  }
  return busy - call.post_time.real();  // Nothing waits for it after its last slice.
}

}  // namespace

bool ideal_counts_hops(const Call& call) {
  return call.algorithm == &kRing && call.request.collective == Collective::allreduce &&
         call.protocol == Protocol::simple;
}

Time ideal_time(const Call& call, std::span<const Channel* const> channels, const Shape& shape,
                const Graphs& graphs, const Method& method) {
  double busy = ideal_counts_hops(call) && !channels.empty()
                    ? ring_allreduce_time(call, shape, graphs, method)
                    : busiest_link_time(call, channels, shape, method);
  // The channels of sends differ. The others are alike, and the first has the most data.
  for (const Channel* channel : channels) {
    busy = std::max(busy, thread_block_time(call, *channel, method.nccl));
    if (!call.algorithm->is_point_to_point) break;
  }
  return method.nccl.latencies_of(call.protocol).launch +
         Time{static_cast<std::int64_t>(std::min(busy, kEndOfTime.real()))};
}

}  // namespace fabricsim::traffic
