#include "traffic/programs/progress.h"

#include <variant>

namespace fabricsim::traffic {

std::array<Mailbox::Envelope, 4> Mailbox::matches_of(Envelope message) {
  const auto [from, tag] = message;
  return {{{from, tag}, {from, kAnyTag}, {kAnyRank, tag}, {kAnyRank, kAnyTag}}};
}

bool Mailbox::post(TaskId task, const Receive& receive) {
  const Envelope wanted{receive.from, receive.tag};
  const auto first = messages_.lower_bound({wanted, 0});
  if (first == messages_.end() || first->first.first != wanted) {
    receives_.insert({wanted, {.sequence = next_sequence_++, .task = task}});
    return false;
  }
  const std::uint64_t sequence = first->first.second;
  for (const Envelope& match : matches_of(first->second)) messages_.erase({match, sequence});
  return true;
}

std::optional<TaskId> Mailbox::deliver(Rank from, std::int64_t tag) {
  auto first = receives_.end();
  for (const Envelope& wanted : matches_of({from, tag})) {
    const auto found = receives_.lower_bound(wanted);
    if (found == receives_.end() || found->first != wanted) continue;
    if (first == receives_.end() || found->second.sequence < first->second.sequence) first = found;
  }
  if (first == receives_.end()) {
    for (const Envelope& match : matches_of({from, tag})) {
      messages_[{match, next_sequence_}] = {from, tag};
    }
    ++next_sequence_;
    return std::nullopt;
  }
  return receives_.extract(first).mapped().task;
}

std::optional<TaskId> Mailbox::any_waiting_receive() const {
  return receives_.empty() ? std::nullopt : std::optional{receives_.begin()->second.task};
}

void Progress::restart() {
  unfinished_ = script_->tasks().size();
  for (TaskId task = 0; task < script_->tasks().size(); ++task) {
    if (script_->edges_to(task) == 0) make_ready(task);
  }
}

std::optional<TaskId> Progress::begin_next() {
  while (!ready_.empty()) {
    const TaskId task = ready_.pop();
    if (script_->has_edges_on_start()) follow_edges(task, true);
    const auto* receive = std::get_if<Receive>(&script_->tasks()[task].action);
    if (receive == nullptr) return task;
    if ((skips_wildcard_receives_ && receive->has_wildcard()) || mailbox_.post(task, *receive)) {
      finish(task);
    }
  }
  return std::nullopt;
}

void Progress::finish(TaskId task) {
  --unfinished_;
  if (const auto* compute = std::get_if<Compute>(&script_->tasks()[task].action)) {
    sim::RingQueue<TaskId>& stream = streams_[compute->stream];
    stream.pop();
    if (!stream.empty()) ready_.push(stream.front());
  }
  follow_edges(task, false);
}

void Progress::deliver(Rank from, std::int64_t tag) {
  if (const std::optional<TaskId> receive = mailbox_.deliver(from, tag)) finish(*receive);
}

void Progress::make_ready(TaskId task) {
  if (const auto* compute = std::get_if<Compute>(&script_->tasks()[task].action)) {
    sim::RingQueue<TaskId>& stream = streams_[compute->stream];
    stream.push(task);
    if (stream.size() > 1) return;
  }
  ready_.push(task);
}

void Progress::follow_edges(TaskId task, bool on_start) {
  for (const Script::Edge& edge : script_->edges_from(task)) {
    if (edge.on_start != on_start) continue;
    if (edge.edges_to_end > 1 && !edges_followed_.count(edge.to, edge.edges_to_end)) continue;
    make_ready(edge.to);
  }
}

}  // namespace fabricsim::traffic
