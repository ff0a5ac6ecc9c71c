// What a server offers to the part of a job while one of its handlers runs. It passes the job's
// calls on to the server, and logs them with what released the handler.
#pragma once

#include <cstdint>

#include "sim/model/blueprint.h"
#include "sim/model/control_event.h"

namespace fabricsim::sim {

template <class Server, class Outbox>
class JobHost final : public Host {
 public:
  JobHost(Server& server, Outbox& outbox, Time now, std::uint32_t job, Mark released_by)
      : server_{server}, outbox_{outbox}, now_{now}, job_{job}, released_by_{released_by} {}

  [[nodiscard]] NodeId server() const override { return server_.id(); }
  [[nodiscard]] Time now() const override { return now_; }

  void send(ConnectionId connection, Bytes payload, Bytes flags) override {
    const ConnectionId id = in_network(connection);
    log(WaitKind::data, id, server_.source(id).messages_posted, (payload + flags).count());
    server_.send(outbox_, now_, id, payload, flags);
  }

  void clear_to_send(ConnectionId connection) override {
    const ConnectionId id = in_network(connection);
    log(WaitKind::clear_to_send, id, server_.destination(id).clear_to_sends_sent++, 0);
    server_.send_clear_to_send(outbox_, now_, id);
  }

  void signal(NodeId server, Time delay, const Signal& signal) override {
    post(server, delay, signal, released_by_);
  }

  void compute(GpuId gpu, Time duration, Time usual, const Signal& signal) override {
    if (duration <= usual) return post(server_.id(), duration, signal, released_by_);
    const std::int64_t number = server_.count_overrun();
    log(WaitKind::overrun, gpu, number, (duration - usual).count());
    post(server_.id(), duration, signal, Mark::of(WaitKind::overrun, now_ + duration, gpu, number));
  }

  void report_step(std::uint32_t step, const StepTimes& times) override {
    server_.log().steps.push_back({job_, step, times, released_by_});
  }

  void finish() override { server_.log().finishes.push_back({job_, now_}); }

 private:
  void post(NodeId server, Time delay, const Signal& signal, Mark released_by) {
    outbox_.post(now_ + delay, server,
                 {.kind = ControlEvent::Kind::signal,
                  .subject = job_,
                  .signal = signal,
                  .released_by = released_by});
  }

  void log(WaitKind kind, std::uint32_t subject, std::int64_t number, std::int64_t amount) {
    if (!server_.blueprint().traces) return;
    server_.log().actions.push_back({Mark::of(kind, now_, subject, number), released_by_, amount});
  }

  [[nodiscard]] ConnectionId in_network(ConnectionId in_job) const {
    return server_.blueprint().first_connections[job_] + in_job;
  }

  Server& server_;
  Outbox& outbox_;
  Time now_;
  std::uint32_t job_;
  Mark released_by_;
};

}  // namespace fabricsim::sim
