#include "traffic/replay/replay_job.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "sim/base/ring_queue.h"
#include "traffic/collectives/aggregation_node.h"
#include "traffic/collectives/channel_runner.h"

namespace fabricsim::traffic {

class ReplayJob::ServerPart final : public sim::JobPart {
 public:
  ServerPart(const ReplayJob& job, sim::NodeId server)
      : job_{job}, runner_{job.collectives_, server}, unfinished_{job.parts_on_.at(server).size()} {
    for (const std::uint32_t part : job.parts_on_.at(server)) {
      times_.push_back({.number = part});
      awaited_.push_back(job.parts_[part].signals);
    }
  }

  void on_start(sim::Host& host) override {
    for (const sim::TimedPart& timed : times_) {
      const ReplayedTransfer::Part& source = job_.source_of(timed.number);
      if (!source.after.empty() || is_receiver(timed.number)) continue;
      host.signal(host.server(), source.delay, {.kind = kMayBegin, .subject = timed.number});
    }
  }

  void on_signal(sim::Host& host, const sim::Signal& signal) override {
    if (signal.kind == kMayBegin) {
      if (--awaited_[job_.parts_[signal.subject].slot] == 0) begin(host, signal.subject);
    } else if (signal.kind == kWriteSent) {
      incoming_[signal.subject].parts.push(static_cast<std::uint32_t>(signal.first));
      match_writes(host, incoming_[signal.subject]);
    } else if (signal.kind == kFocusEnded) {
      step_.start = std::max(step_.start, Time{signal.first});
      if (--unfinished_of_focus_ != 0) return;
      step_.finish = host.now();
      host.report_step(0, step_);
      count_finished(host);
    } else if (const auto call = runner_.on_signal(host, signal)) {
      finish(host, call->token, host.now());
    }
  }

  void on_received(sim::Host& host, sim::ConnectionId connection) override {
    if (connection < job_.first_write_connection_) return runner_.on_received(host, connection);
    incoming_[connection].arrivals.push(host.now());
    match_writes(host, incoming_[connection]);
  }

  void on_clear_to_send(sim::Host& host, sim::ConnectionId connection) override {
    runner_.on_clear_to_send(host, connection);
  }

  void on_acknowledged(sim::Host& host, sim::ConnectionId connection) override {
    finish(host, unacknowledged_[connection].pop(), host.now());
  }

  void add_to(sim::JobTotals& totals) const override {
    totals.timed_parts.insert(totals.timed_parts.end(), times_.begin(), times_.end());
  }

 private:
  static constexpr std::uint32_t kMayBegin = 0;  // The subject is a part.
  // The subject is a connection, and `first` the receiver's part in the write that has set out on
  // it.
  static constexpr std::uint32_t kWriteSent = 1;
  static constexpr std::uint32_t kFocusEnded = 2;  // For one rank, which began at `first`.

  // The receiving end of a connection for writes. A short write can overtake its kWriteSent.
  struct Incoming {
    sim::RingQueue<std::uint32_t> parts;
    sim::RingQueue<Time> arrivals;
  };

  [[nodiscard]] const ReplayedTransfer& transfer_of(std::uint32_t part) const {
    return job_.transfers_[job_.parts_[part].transfer];
  }
  [[nodiscard]] bool is_receiver(std::uint32_t part) const {
    return transfer_of(part).prepared == nullptr && job_.parts_[part].place == 1;
  }

  void begin(sim::Host& host, std::uint32_t id) {
    const Part& part = job_.parts_[id];
    const ReplayedTransfer& transfer = transfer_of(id);
    const Placed& placed = job_.placed_[part.transfer];
    times_[part.slot].start = host.now();
    if (id == job_.reporter_) {
      unfinished_of_focus_ += job_.ends_of_focus_;
      ++unfinished_;
      step_.start = host.now();
      host.report_step(0, step_);
    }
    if (transfer.prepared != nullptr) {
      return runner_.call(host, placed.member + part.place, placed.prepared, id);
    }
    unacknowledged_[placed.connection].push(id);
    host.signal(transfer.parts[1].server, job_.signal_latency(),
                {.kind = kWriteSent, .subject = placed.connection, .first = id + 1});
    host.send(placed.connection, transfer.size, {});
  }

  void match_writes(sim::Host& host, Incoming& end) {
    while (!end.parts.empty() && !end.arrivals.empty()) {
      finish(host, end.parts.pop(), end.arrivals.pop());
    }
  }

  void finish(sim::Host& host, std::uint32_t id, Time time) {
    const Part& part = job_.parts_[id];
    times_[part.slot].finish = time;
    for (const auto [follower, delay] : part.followers) {
      host.signal(host.server(), delay, {.kind = kMayBegin, .subject = follower});
    }
    if (job_.reporter_ && transfer_of(id).is_focus && !is_receiver(id)) {
      // The step begins with the last call of its first transfer.
      const bool is_first = part.transfer == job_.parts_[*job_.reporter_].transfer;
      host.signal(job_.source_of(*job_.reporter_).server, job_.signal_latency(),
                  {.kind = kFocusEnded, .first = is_first ? times_[part.slot].start.count() : 0});
    }
    count_finished(host);
  }

  void count_finished(sim::Host& host) {
    if (--unfinished_ == 0) host.finish();
  }

  const ReplayJob& job_;
  ChannelRunner runner_;
  std::size_t unfinished_;              // The server's parts, and the step if it reports that.
  std::vector<sim::TimedPart> times_;   // This list and the next are by slot.
  std::vector<std::uint32_t> awaited_;  // The signals that a part still waits for.
  std::unordered_map<sim::ConnectionId, sim::RingQueue<std::uint32_t>> unacknowledged_;
  std::unordered_map<sim::ConnectionId, Incoming> incoming_;
  sim::StepTimes step_;
  // It is below zero while ranks end the focus before the first rank has begun it.
  std::int64_t unfinished_of_focus_ = 0;
};

ReplayJob::ReplayJob(const sim::Job& original, const Communicators* collectives,
                     std::vector<ReplayedTransfer> transfers)
    : name_{original.name()},
      forwarding_{original.forwarding()},
      transfers_{std::move(transfers)},
      placed_(transfers_.size()),
      collectives_{collectives != nullptr ? collectives->method() : Method{}} {
  add_parts();
  if (collectives != nullptr) add_calls(*collectives);
  add_writes(original);
}

void ReplayJob::add_parts() {
  for (std::uint32_t id = 0; id < transfers_.size(); ++id) {
    placed_[id].first_part = static_cast<std::uint32_t>(parts_.size());
    if (transfers_[id].is_focus) {
      if (!reporter_) reporter_ = placed_[id].first_part;
      ends_of_focus_ += transfers_[id].prepared == nullptr ? 1 : std::ssize(transfers_[id].parts);
    }
    for (Rank place = 0; place < transfers_[id].parts.size(); ++place) {
      const auto number = static_cast<std::uint32_t>(parts_.size());
      const ReplayedTransfer::Part& source = transfers_[id].parts[place];
      std::vector<std::uint32_t>& slots = parts_on_[source.server];
      if (slots.empty()) servers_.push_back(source.server);
      parts_.push_back(
          {.transfer = id, .place = place, .slot = static_cast<std::uint32_t>(slots.size())});
      slots.push_back(number);
      for (const std::uint32_t earlier : source.after) {
        parts_[earlier].followers.push_back({number, source.delay});
      }
      parts_.back().signals = std::max<std::uint32_t>(1, source.after.size());
    }
  }
}

void ReplayJob::add_calls(const Communicators& original) {
  std::map<Communicators::MemberId, std::uint32_t> latest;  // Each group's last call so far.
  for (std::uint32_t id = 0; id < transfers_.size(); ++id) {
    const ReplayedTransfer& transfer = transfers_[id];
    if (transfer.prepared == nullptr) continue;
    Placed& placed = placed_[id];
    const auto [entry, is_first] = latest.try_emplace(transfer.member, id);
    const Placed& before = placed_[std::exchange(entry->second, id)];
    placed.member = is_first ? collectives_.copy_group(original, transfer.member) : before.member;
    for (Rank place = 0; !is_first && place < transfer.parts.size(); ++place) {
      parts_[before.first_part + place].followers.push_back({placed.first_part + place, {}});
      ++parts_[placed.first_part + place].signals;
    }
    placed.prepared = collectives_.prepare(placed.member, transfer.plan);
    for (std::size_t index = 0; index < placed.prepared.instances.size(); ++index) {
      const auto& own = collectives_.instance(placed.prepared.instances[index]);
      if (own.first_connection < origins_.size()) continue;
      const auto& theirs = original.instance(transfer.prepared->instances[index]);
      for (sim::ConnectionId link = 0; link < own.channel->links().size(); ++link) {
        origins_.push_back(theirs.first_connection + link);
      }
    }
  }
  connections_ = collectives_.take_connections();
}

void ReplayJob::add_writes(const sim::Job& original) {
  first_write_connection_ = static_cast<sim::ConnectionId>(connections_.size());
  std::map<sim::ConnectionId, sim::ConnectionId> known;
  for (std::uint32_t id = 0; id < transfers_.size(); ++id) {
    const ReplayedTransfer& transfer = transfers_[id];
    if (transfer.prepared != nullptr) continue;
    const auto [entry, is_new] = known.try_emplace(transfer.connection, connections_.size());
    placed_[id].connection = entry->second;
    if (!is_new) continue;
    connections_.push_back(original.connections()[transfer.connection]);
    origins_.push_back(transfer.connection);
  }
}

std::unique_ptr<sim::JobPart> ReplayJob::make_part(sim::NodeId server) const {
  if (collectives_.has_aggregators(server)) {
    return std::make_unique<AggregationNode>(collectives_, server);
  }
  return std::make_unique<ServerPart>(*this, server);
}

}  // namespace fabricsim::traffic
