#include "traffic/collectives/communicators.h"

#include <fmt/format.h>

#include <cstdint>
#include <span>

#include "traffic/job_error.h"

namespace fabricsim::traffic {

Communicators::MemberId Communicators::add_members(std::span<const Gpu> gpus) {
  const auto first = static_cast<MemberId>(members_.size());
  const auto id = static_cast<std::uint32_t>(groups_.size());
  groups_.emplace_back().gpus.assign(gpus.begin(), gpus.end());
  for (Rank rank = 0; rank < gpus.size(); ++rank) {
    members_.push_back(
        {.group = id, .rank = rank, .slot = slot_counts_[gpus[rank].server].members++});
  }
  return first;
}

Communicators::MemberId Communicators::copy_group(const Communicators& other, MemberId member) {
  const Group& original = other.groups_[other.members_[member].group];
  const MemberId first = add_members(std::span{original.gpus}.first(original.shape->ranks()));
  groups_.back().gpus = original.gpus;
  groups_.back().shape = original.shape;
  groups_.back().in_one_domain = original.in_one_domain;
  return first;
}

Communicators::MemberId Communicators::add_group(std::span<const Gpu> gpus,
                                                 const TreeFinder& find_trees,
                                                 bool fits_one_domain) {
  const MemberId first = add_members(gpus);
  Group& group = groups_.back();
  Shape shape{gpus};
  for (Rank nic = 0; find_trees && shape.islands() > 1 && nic < shape.most_nics(); ++nic) {
    std::vector<sim::NicId> joined;
    joined.reserve(shape.islands());
    for (Rank island = 0; island < shape.islands(); ++island) {
      joined.push_back(gpus[shape.rank_at(island, shape.place_beside_nic(island, nic))].nic);
    }
    const std::vector<sim::AggregationTree> trees = find_trees(joined);
    if (trees.empty()) {
      throw JobError{
          "SHARP needs a switch that is above the NICs of one position in all of a group's "
          "servers, and this fabric has none; add spines, or use another algorithm"};
    }
    shape.add_switch_trees(trees);
    for (const sim::AggregationTree& tree : trees) {
      for (const auto& [node_nic, server] : tree.nodes) {
        group.gpus.push_back({.id = node_nic, .nic = node_nic, .server = server});
      }
    }
  }
  group.shape = &planner_.keep(shape);
  if (fits_one_domain && shape.islands() > 1) {
    std::vector<Gpu> together{gpus.begin(), gpus.end()};
    for (Gpu& gpu : together) gpu.domain = 0;
    group.in_one_domain = &planner_.keep(Shape{together});
  }
  return first;
}

Time Communicators::ideal_of(const Group& group, const CallPlan& plan) {
  if (group.in_one_domain == nullptr) return plan.ideal;
  try {
    return std::min(plan.ideal, planner_.plan(plan.call.request, *group.in_one_domain).ideal);
  } catch (const JobError&) {
    return plan.ideal;  // The job has named an algorithm that needs several domains.
  }
}

const CallPlan& Communicators::prepare(MemberId member, const Request& request) {
  Group& group = groups_[members_[member].group];
  Prepared& prepared = group.prepared[request];
  if (prepared.plan == nullptr) {
    prepared = instantiate(group, planner_.plan(request, *group.shape));
    prepared.ideal = ideal_of(group, *prepared.plan);
  }
  note_call(prepared);
  return *prepared.plan;
}

Communicators::Prepared Communicators::prepare(MemberId member, const CallPlan& plan) {
  Prepared prepared = instantiate(groups_[members_[member].group], plan);
  note_call(prepared);
  return prepared;
}

Communicators::Prepared Communicators::instantiate(Group& group, const CallPlan& plan) {
  Prepared prepared{.plan = &plan, .instances = {}};
  for (const Channel* channel : plan.channels) {
    const auto [entry, is_new] = group.instance_of.try_emplace(channel);
    if (is_new) entry->second = add_instance(group, *channel);
    prepared.instances.push_back(entry->second);
  }
  return prepared;
}

void Communicators::note_call(const Prepared& prepared) {
  const Call& call = prepared.plan->call;
  if (!call.algorithm->reduces_in_network) return;
  for (const std::uint32_t id : prepared.instances) instances_[id].calls.push_back(&call);
}

std::uint32_t Communicators::add_instance(const Group& group, const Channel& channel) {
  if (links_.size() + channel.links().size() > kMaxConnections) {
    throw JobError{
        fmt::format("its groups need more connections than the limit of {}", kMaxConnections)};
  }
  const auto id = static_cast<std::uint32_t>(instances_.size());
  instances_.push_back({.channel = &channel,
                        .first_connection = static_cast<sim::ConnectionId>(links_.size()),
                        .first_worker = static_cast<std::uint32_t>(workers_.size())});
  links_.resize(links_.size() + channel.links().size());
  const std::span links = std::span{links_}.last(channel.links().size());
  for (const Channel::Worker& worker : channel.workers()) {
    const sim::NodeId node = group.gpus[worker.rank].server;
    if (worker.role == Channel::Role::aggregation_node) {
      aggregators_[node].push_back(
          {.instance = id,
           .in_channel = static_cast<std::uint32_t>(&worker - channel.workers().data())});
    }
    SlotCounts& server = slot_counts_[node];
    const Slot slot = server.workers++;
    workers_.push_back({.slot = slot, .first_counter = server.counters});
    for (const std::uint32_t link : worker.inputs) links[link].receiver = {slot, server.counters++};
    for (const std::uint32_t link : worker.outputs) links[link].sender = {slot, server.counters++};
  }
  for (const Channel::Link& link : channel.links()) {
    const Channel::Worker& sender = channel.workers()[link.sender];
    connections_.push_back({.source = group.gpus[sender.rank].id,
                            .destination = group.gpus[channel.workers()[link.receiver].rank].id,
                            .medium = link.medium,
                            .exit = group.gpus[link.exit].id,
                            .priority = method().priority,
                            .serves_collective = true,
                            .is_misplaced = group.in_one_domain != nullptr});
  }
  return id;
}

}  // namespace fabricsim::traffic
