#include "traffic/collectives/planner.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "traffic/collectives/algorithms/ring.h"
#include "traffic/collectives/ideal_time.h"
#include "traffic/collectives/tuning.h"
#include "traffic/job_error.h"

namespace fabricsim::traffic {
namespace {

// Refuses a call that needs too many links. This comes before any is made, as they could fill the
// memory.
void check_link_count(const Call& call, const ChannelSetup& setup) {
  const Shape& shape = setup.shape;
  const std::int64_t links = call.algorithm->links_per_rank(setup) * shape.ranks() * call.channels;
  if (links > kMaxConnections) {
    throw JobError{fmt::format("{} among {} ranks needs {} connections; the limit is {}",
                               name_of(call.request.collective), shape.ranks(), links,
                               kMaxConnections)};
  }
}

}  // namespace

double messages_on(const Channel& channel, const Call& call, std::uint32_t id) {
  const Channel::Link& link = channel.links()[id];
  const Step first = channel.step(call, link.sender, 0);
  const double largest =
      (std::max(call.slice, first.slice / link.parts) * first.bundle).real() * link.weight;
  const std::int64_t least =
      call.algorithm == &kRing ? channel.steps(call, link.sender) * call.slices_per_chunk : 0;
  return std::max(static_cast<double>(least), std::ceil(channel.load(call, id) / largest));
}

Volume volume_of(const CallPlan& plan) {
  Volume volume;
  for (const Channel* channel : plan.channels) {
    for (std::uint32_t id = 0; id < channel->links().size(); ++id) {
      const Channel::Link& link = channel->links()[id];
      const double load = channel->load(plan.call, id);
      (link.medium == Channel::Medium::network ? volume.through_nics : volume.through_scale_up) +=
          load;
      if (channel->workers()[link.sender].role == Channel::Role::aggregation_node) {
        volume.from_switches += load;
      }
      if (load == 0) continue;
      volume.messages += messages_on(*channel, plan.call, id);
    }
  }
  return volume;
}

const Shape& Planner::keep(const Shape& shape) {
  const auto [entry, is_new] = shapes_.try_emplace(shape);
  if (is_new) entry->second = search_graphs(shape, method_);
  return entry->first;
}

const CallPlan& Planner::plan(const Request& request, const Shape& shape) {
  if (const auto known = plans_.find({&shape, request}); known != plans_.end()) {
    return known->second;
  }
  CallPlan plan;
  const Graphs& graphs = shapes_.at(shape);
  plan.graphs = &graphs;
  Call& call = plan.call = plan_call(request, shape, graphs, method_);
  check_link_count(call, {shape, graphs, 0, call, method_});
  if (request.collective == Collective::alltoall && method_.skew > 0) {
    call.shares_before = skewed_shares(shape.ranks());
  }
  const bool is_sends = call.algorithm->is_point_to_point;
  for (std::int64_t number = 0; number < (is_sends ? graphs.send_channels : call.channels);
       ++number) {
    std::unique_ptr<Channel>& channel =
        channels_[{&shape, call.algorithm, number, is_sends ? request.collective : Collective{},
                   is_sends ? call.channels : 0}];
    if (!channel) channel = call.algorithm->make_channel({shape, graphs, number, call, method_});
    if (!channel->workers().empty()) plan.channels.push_back(channel.get());
  }
  plan.volume = volume_of(plan);
  plan.ideal = ideal_time(call, plan.channels, shape, graphs, method_);
  return plans_[{&shape, request}] = std::move(plan);
}

std::span<const double> Planner::skewed_shares(Rank ranks) {
  std::vector<double>& shares = shares_[ranks];
  if (!shares.empty()) return shares;
  const std::vector<double> each = popularity_of_ranks(ranks, method_.skew, method_.seed);
  shares.resize(ranks + 1);
  std::partial_sum(each.begin(), each.end(), shares.begin() + 1);
  shares.back() = 1;
  return shares;
}

}  // namespace fabricsim::traffic
