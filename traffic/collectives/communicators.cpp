#include "traffic/collectives/communicators.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "traffic/unfit.h"

namespace fabricsim::traffic {
namespace {

constexpr std::uint32_t kLaunch = Communicators::kFirstSignalKind;  // The subject is a member.
constexpr std::uint32_t kSliceDone = kLaunch + 1;                   // The subject is a worker.
// The subject is a connection, and a slice's payload and flags follow.
constexpr std::uint32_t kProxyPosts = kLaunch + 2;

// The flags of LL and LL128 let a thread block work through a slice while it arrives. What is left
// to do at its end is one pass of the block's threads: 512 of 8 B, or 640 of 60 B.
Bytes last_pass(Protocol protocol) {
  if (protocol == Protocol::simple) return kLargestMessage;
  return protocol == Protocol::ll ? 4096_B : 38'400_B;
}

std::span<const std::uint32_t> links_in(LinkRange range, std::span<const std::uint32_t> links) {
  return links.subspan(range.first, range.count);
}

}  // namespace

Communicators::MemberId Communicators::add_group(std::span<const Gpu> gpus) {
  const auto first = static_cast<MemberId>(members_.size());
  members_.resize(first + gpus.size(), {.group = static_cast<std::uint32_t>(groups_.size())});
  std::vector<sim::NicId> nics;
  nics.reserve(gpus.size());
  for (const Gpu& gpu : gpus) nics.push_back(gpu.nic);
  groups_.push_back(
      {.shape = &planner_.keep(Shape{gpus}), .nics = std::move(nics), .first_member = first});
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
    throw Unfit{
        fmt::format("its groups need more connections than the limit of {}", kMaxConnections)};
  }
  const auto id = static_cast<std::uint32_t>(instances_.size());
  instances_.push_back({.channel = &channel,
                        .first_connection = static_cast<sim::ConnectionId>(links_.size()),
                        .first_worker = static_cast<std::uint32_t>(workers_.size())});
  for (const Channel::Worker& worker : channel.workers()) {
    workers_.push_back({.instance = id, .member = group.first_member + worker.rank});
  }
  for (const Channel::Link& link : channel.links()) {
    links_.push_back({.instance = id});
    connections_.push_back({.source = group.nics[channel.workers()[link.sender].rank],
                            .destination = group.nics[channel.workers()[link.receiver].rank],
                            .medium = link.medium,
                            .exit = group.nics[link.exit],
                            .priority = planner_.method().priority,
                            .serves_collective = true,
                            .belongs_to_nccl = true});
  }
  return id;
}

const Channel::Worker& Communicators::layout_of(std::uint32_t worker) const {
  const Instance& instance = instances_[workers_[worker].instance];
  return instance.channel->workers()[worker - instance.first_worker];
}

void Communicators::call(sim::Host& host, MemberId member, const Request& request) {
  const Prepared& prepared = groups_[members_[member].group].prepared.at(request);
  members_[member].current = &prepared;
  host.signal(host.server(), launch_latency(*prepared.plan), {.kind = kLaunch, .subject = member});
}

void Communicators::on_received(sim::Host& host, sim::ConnectionId connection) {
  ++links_[connection].slices_waiting;
  const auto& [channel, first_connection, first_worker] = instances_[links_[connection].instance];
  begin_slices(host, first_worker + channel->links()[connection - first_connection].receiver);
}

void Communicators::on_clear_to_send(sim::Host& host, sim::ConnectionId connection) {
  ++links_[connection].slots_open;
  const auto& [channel, first_connection, first_worker] = instances_[links_[connection].instance];
  begin_slices(host, first_worker + channel->links()[connection - first_connection].sender);
}

std::optional<Communicators::MemberId> Communicators::on_signal(sim::Host& host,
                                                                const sim::Signal& signal) {
  if (signal.kind == kProxyPosts) {
    host.send(signal.subject, Bytes{signal.first}, Bytes{signal.second});
  } else if (signal.kind == kLaunch) {
    if (launch(host, signal.subject)) return signal.subject;
  } else if (finish_slice(host, signal.subject)) {
    const MemberId member = workers_[signal.subject].member;
    if (--members_[member].unfinished == 0) return member;
  }
  return std::nullopt;
}

bool Communicators::launch(sim::Host& host, MemberId id) {
  Member& member = members_[id];
  const Call& call = member.current->plan->call;
  for (const std::uint32_t instance : member.current->instances) {
    const auto& [channel, first_connection, first_worker] = instances_[instance];
    const std::span<const std::uint32_t> own =
        channel->workers_of(id - groups_[member.group].first_member);
    // All are set back before any begins, as one may await another.
    for (const std::uint32_t in_channel : own) {
      Worker& worker = workers_[first_worker + in_channel];
      worker.call = &call;
      worker.steps = channel->steps(call, in_channel);
      move_to_step(first_worker + in_channel, worker.done, 0);
      worker.invited = worker.begun = worker.done;
      member.unfinished += worker.done.index < worker.steps ? 1 : 0;
    }
    for (const std::uint32_t in_channel : own) {
      for (std::int64_t slot = 0; slot < call.slices_ahead; ++slot) {
        invite_slice(host, first_worker + in_channel);
      }
      begin_slices(host, first_worker + in_channel);
    }
  }
  return member.unfinished == 0;
}

// Or to the first after it that has slices.
void Communicators::move_to_step(std::uint32_t id, Cursor& cursor, std::int64_t index) const {
  const Worker& worker = workers_[id];
  const Instance& instance = instances_[worker.instance];
  cursor.slice = 0;
  for (cursor.index = index; cursor.index < worker.steps; ++cursor.index) {
    cursor.step = instance.channel->step(*worker.call, id - instance.first_worker, cursor.index);
    if (cursor.step.slices > 0) return;
  }
}

void Communicators::move_on(std::uint32_t id, Cursor& cursor) const {
  if (++cursor.slice == cursor.step.slices) move_to_step(id, cursor, cursor.index + 1);
}

void Communicators::invite_slice(sim::Host& host, std::uint32_t id) {
  Worker& worker = workers_[id];
  Cursor& next = worker.invited;
  while (next.index < worker.steps && next.step.from.count == 0) {
    move_to_step(id, next, next.index + 1);
  }
  if (next.index == worker.steps) return;
  for (const std::uint32_t link : links_in(next.step.from, layout_of(id).inputs)) {
    host.clear_to_send(instances_[worker.instance].first_connection + link);
  }
  move_on(id, next);
}

// Takes all that the worker's next slice needs, if all is there.
bool Communicators::take_turn(std::uint32_t id) {
  const Instance& instance = instances_[workers_[id].instance];
  const Step& step = workers_[id].begun.step;
  const auto inputs = links_in(step.from, layout_of(id).inputs);
  const auto outputs = links_in(step.to, layout_of(id).outputs);
  const std::span links = std::span{links_}.subspan(instance.first_connection);
  if ((step.awaited_steps > 0 &&
       workers_[instance.first_worker + step.awaited_worker].done.index < step.awaited_steps) ||
      std::ranges::any_of(inputs,
                          [&](std::uint32_t link) { return links[link].slices_waiting == 0; }) ||
      std::ranges::any_of(outputs,
                          [&](std::uint32_t link) { return links[link].slots_open == 0; })) {
    return false;
  }
  for (const std::uint32_t link : inputs) --links[link].slices_waiting;
  for (const std::uint32_t link : outputs) --links[link].slots_open;
  return true;
}

void Communicators::begin_slices(sim::Host& host, std::uint32_t id) {
  Worker& worker = workers_[id];
  const NcclConfig& nccl = planner_.method().nccl;
  while (worker.begun.index < worker.steps && take_turn(id)) {
    const Protocol protocol = worker.call->protocol;
    const Time free_at =
        std::exchange(worker.copying_until, std::max(worker.copying_until, host.now()));
    if (const std::optional<Rate> rate = nccl.channel_rate_of(protocol)) {
      const Step& step = worker.begun.step;
      const Bytes size = step.extent_of(worker.begun.slice).size;
      const Bytes left = step.from.count > 0 ? std::min(size, last_pass(protocol)) : size;
      worker.copying_until =
          std::max(free_at + transmit_time(size, *rate), host.now() + transmit_time(left, *rate));
    }
    host.signal(host.server(),
                worker.copying_until - host.now() + nccl.latencies_of(protocol).slice,
                {.kind = kSliceDone, .subject = id});
    move_on(id, worker.begun);
  }
}

bool Communicators::finish_slice(sim::Host& host, std::uint32_t id) {
  Worker& worker = workers_[id];
  const auto& [channel, first_connection, first_worker] = instances_[worker.instance];
  const Step& step = worker.done.step;
  const Bytes payload = step.extent_of(worker.done.slice).size;
  const Bytes flags = flags_for(payload, worker.call->protocol);
  const Time proxy = planner_.method().nccl.latencies_of(worker.call->protocol).proxy;
  for (const std::uint32_t link : links_in(step.to, layout_of(id).outputs)) {
    members_[worker.member].sent.add(payload);
    if (proxy > Time{} && channel->links()[link].medium == Channel::Medium::network) {
      host.signal(host.server(), proxy,
                  {.kind = kProxyPosts,
                   .subject = first_connection + link,
                   .first = payload.count(),
                   .second = flags.count()});
    } else {
      host.send(first_connection + link, payload, flags);
    }
  }
  if (step.from.count > 0) invite_slice(host, id);
  move_on(id, worker.done);
  for (const std::uint32_t dependent : layout_of(id).dependents) {
    begin_slices(host, first_worker + dependent);
  }
  return worker.done.index == worker.steps;
}

}  // namespace fabricsim::traffic
