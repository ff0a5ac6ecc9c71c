#include "traffic/ring_allreduce.h"

namespace fabricsim::traffic {

RingAllReduce::RingAllReduce(std::span<const Group> groups, Bytes size, const NcclConfig& config)
    : config_{config} {
  for (const Group& group : groups) {
    if (rank_count(group) == 1) continue;
    const std::int64_t channels = channel_count(group, size, config.channels);
    Bytes left = size;
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      const std::int64_t units =
          divide_up(left.count(), (channels - channel) * RingSchedule::kAlignment);
      const Bytes share = std::min(left, Bytes{units * RingSchedule::kAlignment});
      add_channel(group, channel, share);
      left -= share;
    }
    total_bytes_ += 2 * static_cast<double>(rank_count(group) - 1) * size.real();
  }
}

void RingAllReduce::add_channel(const Group& group, std::int64_t channel, Bytes size) {
  std::vector<sim::Connection> ring = ring_of(group, channel);
  for (sim::Connection& connection : ring) connection.priority = config_.priority;
  const auto first = static_cast<std::uint32_t>(workers_.size());
  const auto ranks = static_cast<std::uint32_t>(ring.size());
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    workers_on_[ring[rank].source].push_back(first + rank);
    workers_.push_back({.schedule = static_cast<std::uint32_t>(schedules_.size()),
                        .rank = rank,
                        .from = first + ((rank + ranks - 1) % ranks),
                        .next = first + ((rank + 1) % ranks)});
  }
  connections_.insert(connections_.end(), ring.begin(), ring.end());
  schedules_.emplace_back(size, ranks, config_.buffer);
}

std::size_t RingAllReduce::workers_on(sim::NicId gpu) const {
  const auto found = workers_on_.find(gpu);
  return found == workers_on_.end() ? 0 : found->second.size();
}

void RingAllReduce::launch(sim::Host& host, sim::NicId gpu) {
  for (const std::uint32_t id : workers_on_.at(gpu)) {
    Worker& worker = workers_[id];
    worker.running = true;
    worker.begun = worker.done = worker.sent = worker.invited = 0;
    for (int slot = 0; slot < RingSchedule::kWindowSlices; ++slot) invite_slice(host, worker);
    begin_operations(host, id);
  }
}

void RingAllReduce::on_received(sim::Host& host, sim::ConnectionId connection) {
  const std::uint32_t id = workers_[connection].next;
  ++workers_[id].slices_waiting;
  begin_operations(host, id);
}

void RingAllReduce::on_clear_to_send(sim::Host& host, sim::ConnectionId connection) {
  ++workers_[connection].slots_open;
  begin_operations(host, connection);
}

void RingAllReduce::begin_operations(sim::Host& host, std::uint32_t id) {
  Worker& worker = workers_[id];
  const RingSchedule& schedule = schedules_[worker.schedule];
  while (worker.running && worker.begun < schedule.operations()) {
    const auto [receives, sends] = schedule.operation(worker.begun);
    if ((receives && worker.slices_waiting == 0) || (sends && worker.slots_open == 0)) return;
    worker.slices_waiting -= receives ? 1 : 0;
    worker.slots_open -= sends ? 1 : 0;
    ++worker.begun;
    host.signal(host.server(), config_.slice_latency, {.kind = kFirstSignalKind, .subject = id});
  }
}

bool RingAllReduce::on_signal(sim::Host& host, const sim::Signal& signal) {
  Worker& worker = workers_[signal.subject];
  const RingSchedule& schedule = schedules_[worker.schedule];
  const auto [receives, sends] = schedule.operation(worker.done++);
  if (sends) host.send(signal.subject, schedule.extent(worker.rank, worker.sent++).size);
  if (receives) invite_slice(host, worker);
  worker.running = worker.done < schedule.operations();
  return !worker.running;
}

void RingAllReduce::invite_slice(sim::Host& host, Worker& worker) {
  if (worker.invited == schedules_[worker.schedule].slices()) return;
  ++worker.invited;
  host.clear_to_send(worker.from);
}

}  // namespace fabricsim::traffic
