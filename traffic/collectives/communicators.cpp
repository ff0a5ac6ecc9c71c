#include "traffic/collectives/communicators.h"

#include <fmt/format.h>

#include <cstdint>
#include <span>

#include "traffic/job_error.h"

namespace fabricsim::traffic {

Communicators::MemberId Communicators::add_group(std::span<const Gpu> gpus) {
  const auto first = static_cast<MemberId>(members_.size());
  const auto id = static_cast<std::uint32_t>(groups_.size());
  Group& group = groups_.emplace_back();
  group.shape = &planner_.keep(Shape{gpus});
  for (Rank rank = 0; rank < gpus.size(); ++rank) {
    SlotCounts& server = slot_counts_[gpus[rank].server];
    members_.push_back({.group = id, .rank = rank, .slot = server.members++});
    group.nics.push_back(gpus[rank].nic);
    group.servers.push_back(&server);
  }
  return first;
}

const CallPlan& Communicators::prepare(MemberId member, const Request& request) {
  Group& group = groups_[members_[member].group];
  Prepared& prepared = group.prepared[request];
  if (prepared.plan != nullptr) return *prepared.plan;
  prepared.plan = &planner_.plan(request, *group.shape);
  for (const Channel* channel : prepared.plan->channels) {
    const auto [entry, is_new] = group.instance_of.try_emplace(channel);
    if (is_new) entry->second = add_instance(group, *channel);
    prepared.instances.push_back(entry->second);
  }
  return *prepared.plan;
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
    SlotCounts& server = *group.servers[worker.rank];
    const Slot slot = server.workers++;
    workers_.push_back({.slot = slot, .first_counter = server.counters});
    for (const std::uint32_t link : worker.inputs) links[link].receiver = {slot, server.counters++};
    for (const std::uint32_t link : worker.outputs) links[link].sender = {slot, server.counters++};
  }
  for (const Channel::Link& link : channel.links()) {
    connections_.push_back({.source = group.nics[channel.workers()[link.sender].rank],
                            .destination = group.nics[channel.workers()[link.receiver].rank],
                            .medium = link.medium,
                            .exit = group.nics[link.exit],
                            .priority = method().priority,
                            .serves_collective = true,
                            .belongs_to_nccl = true});
  }
  return id;
}

}  // namespace fabricsim::traffic
