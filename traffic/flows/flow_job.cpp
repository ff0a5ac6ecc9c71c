#include "traffic/flows/flow_job.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>

namespace fabricsim::traffic {

class FlowJob::Part final : public sim::JobPart {
 public:
  explicit Part(const FlowJob& job) : job_{job} {}

  void on_start(sim::Host& host) override {
    const Sender& sender = job_.senders_.at(host.server());
    unfinished_ = sender.flows;
    for (const sim::ConnectionId flow : sender.timed) {
      host.signal(host.server(), job_.set_.flows[flow].start,
                  {.kind = kStartFlow, .subject = flow});
    }
  }

  void on_signal(sim::Host& host, const sim::Signal& signal) override {
    const std::uint32_t subject = signal.subject;
    if (signal.kind == kStartFlow) return host.send(subject, job_.set_.flows[subject].size, {});
    for (const std::uint32_t flow : job_.set_.triggers[subject].started_at(++firings_[subject])) {
      tell(host, job_.server_of_[flow], {.kind = kStartFlow, .subject = flow});
    }
  }

  void on_received(sim::Host& host, sim::ConnectionId flow) override {
    fire(host, job_.set_.flows[flow].fires_when_received);
  }

  void on_acknowledged(sim::Host& host, sim::ConnectionId flow) override {
    if (--unfinished_ == 0) host.finish();
    fire(host, job_.set_.flows[flow].fires_when_acknowledged);
  }

 private:
  static constexpr std::uint32_t kStartFlow = 0;    // The subject is a flow.
  static constexpr std::uint32_t kFireTrigger = 1;  // The subject is a trigger.

  void fire(sim::Host& host, TriggerId trigger) const {
    if (!job_.starts_flows(trigger)) return;
    tell(host, job_.home_of(trigger), {.kind = kFireTrigger, .subject = trigger});
  }

  void tell(sim::Host& host, sim::NodeId server, const sim::Signal& signal) const {
    host.signal(server, server == host.server() ? Time{} : job_.signal_latency_, signal);
  }

  const FlowJob& job_;
  std::int64_t unfinished_ = 0;  // Among the flows that this server sends.
  std::unordered_map<TriggerId, std::int64_t> firings_;
};

FlowJob::FlowJob(std::string name, FlowSet set, std::span<const sim::Nic> nics,
                 Time trigger_latency)
    : name_{std::move(name)}, set_{std::move(set)} {
  for (const Flow& flow : set_.flows) {
    const sim::NodeId server = server_of_.emplace_back(nics[flow.source].server);
    Sender& sender = senders_[server];
    if (sender.flows++ == 0) servers_.push_back(server);
    if (flow.started_by == kNoTrigger) {
      sender.timed.push_back(static_cast<sim::ConnectionId>(connections_.size()));
      first_start_ = std::min(first_start_, flow.start);
    }
    connections_.push_back({.source = flow.source,
                            .destination = flow.destination,
                            .exit = flow.source,
                            .priority = flow.priority,
                            .carries_one_message = true,
                            .reports_acknowledged = true});
    volume_.add({.through_nics = flow.size.real(), .messages = 1}, 1);
  }
  // A short latency makes the engine's windows short, so it is stated only if it is used.
  const auto note_trigger = [&](sim::NodeId server, TriggerId trigger) {
    if (starts_flows(trigger) && home_of(trigger) != server) signal_latency_ = trigger_latency;
  };
  for (const Flow& flow : set_.flows) {
    note_trigger(nics[flow.source].server, flow.started_by);
    note_trigger(nics[flow.source].server, flow.fires_when_acknowledged);
    note_trigger(nics[flow.destination].server, flow.fires_when_received);
  }
}

std::unique_ptr<sim::JobPart> FlowJob::make_part(sim::NodeId /*server*/) const {
  return std::make_unique<Part>(*this);
}

}  // namespace fabricsim::traffic
