// A server: its NICs, its GPUs' scale-up links, and the parts of jobs that run on it.
#pragma once

#include <utility>
#include <vector>

#include "sim/api/job.h"
#include "sim/api/results.h"
#include "sim/model/control_event.h"
#include "sim/model/endpoints.h"
#include "sim/model/nic/completions.h"
#include "sim/model/node_setup.h"

namespace fabricsim::sim {

template <class Nics>
class alignas(kCacheLine) Server {
 public:
  Server(const NodeSetup& setup, Endpoints& endpoints, Nics::QueuePairs& pairs)
      : nics_{setup, pairs}, shared_{&endpoints}, id_{setup.id} {}

  [[nodiscard]] const Nics& nics() const { return nics_; }

  void on_arrival(auto& outbox, Time now, Inlet inlet, const auto& packet) {
    const Completions completions = nics_.on_arrival(outbox, now, inlet, packet);
    if (completions.message_arrived) receive_stripes(outbox, now, connection_of(packet));
    if (completions.message_acknowledged) acknowledge_stripes(outbox, now, connection_of(packet));
    for (std::int64_t i = 0; i < completions.clear_to_sends; ++i) {
      tell_source(outbox, now, connection_of(packet), ControlEvent::Kind::clear_to_send);
    }
  }

  void prefetch_state(int depth, auto arrivals) const { nics_.prefetch_state(depth, arrivals); }

  void on_timer(auto& outbox, Time now, TimerId timer) { nics_.on_timer(outbox, now, timer); }

  void on_control(auto& outbox, Time now, const ControlEvent& message) {
    switch (message.kind) {
      case ControlEvent::Kind::start_job:
        return call_job(outbox, now, message.subject, {},
                        [](Job& job, Host& host) { job.on_start(host); });
      case ControlEvent::Kind::signal:
        return call_job(outbox, now, message.subject, message.released_by,
                        [&](Job& job, Host& host) { job.on_signal(host, message.signal); });
      case ControlEvent::Kind::copy_left:
        return copy_next_slice(outbox, now, message.subject);
      case ControlEvent::Kind::copy_arriving:
        return take_in_slice(outbox, now, message);
      case ControlEvent::Kind::copy_arrived:
        return forward(outbox, now, message.subject, message.piece);
      case ControlEvent::Kind::clear_to_send:
      case ControlEvent::Kind::acknowledged:
        return hear_reply(outbox, now, message.subject, message.kind);
      default:
        return nics_.on_control(outbox, now, message);
    }
  }

  [[nodiscard]] std::size_t port_count() const { return nics_.port_count(); }
  [[nodiscard]] PortCounters read_port(PortId port, Time now) const {
    return nics_.read_port(port, now);
  }

  // When a job last heard one here, by either medium.
  [[nodiscard]] Time last_reply() const { return last_reply_; }
  // Payload that has reached its destination here, by either medium.
  [[nodiscard]] Bytes bytes_arrived() const { return nics_.delivered() + copied_in_; }

 private:
  template <class Outbox>
  class JobHost final : public Host {
   public:
    JobHost(Server& server, Outbox& outbox, Time now, std::uint32_t job, Mark released_by)
        : server_{server}, outbox_{outbox}, now_{now}, job_{job}, released_by_{released_by} {}

    [[nodiscard]] NodeId server() const override { return server_.id_; }
    [[nodiscard]] Time now() const override { return now_; }
    void send(ConnectionId connection, Bytes payload, Bytes flags) override {
      const ConnectionId id = in_network(connection);
      if (Trail* const trail = server_.trail()) {
        const Mark start =
            Mark::of(Mark::Kind::data, now_, id, server_.shared_->connections[id].messages_posted);
        trail->footprints.push_back({start, released_by_, (payload + flags).count()});
        if (server_.is_sampled(*trail, start))
          trail->sampled_sends.push_back({start, payload + flags});
      }
      server_.send(outbox_, now_, id, payload, flags);
    }
    void clear_to_send(ConnectionId connection) override {
      const ConnectionId id = in_network(connection);
      leave_footprint(Mark::Kind::clear_to_send, id,
                      server_.shared_->connections[id].clear_to_sends_sent++, 0);
      server_.send_clear_to_send(outbox_, now_, id);
    }
    void signal(NodeId server, Time delay, const Signal& signal) override {
      post(server, delay, signal, released_by_);
    }
    void compute(NicId gpu, Time duration, Time usual, const Signal& signal) override {
      Trail* const trail = server_.trail();
      if (trail == nullptr || duration <= usual) {
        return post(server_.id_, duration, signal, released_by_);
      }
      const std::int64_t number = trail->overruns++;
      leave_footprint(Mark::Kind::overrun, gpu, number, (duration - usual).count());
      post(server_.id_, duration, signal,
           Mark::of(Mark::Kind::overrun, now_ + duration, gpu, number));
    }
    void finish_step() override {
      if (server_.trail() != nullptr) server_.shared_->jobs[job_].step_ends.push_back(released_by_);
    }

   private:
    void post(NodeId server, Time delay, const Signal& signal, Mark released_by) {
      outbox_.post(now_ + delay, server_.shared_->first_unit + server,
                   {.kind = ControlEvent::Kind::signal,
                    .subject = job_,
                    .signal = signal,
                    .released_by = released_by});
    }
    void leave_footprint(Mark::Kind kind, std::uint32_t subject, std::int64_t number,
                         std::int64_t amount) {
      if (Trail* const trail = server_.trail()) {
        trail->footprints.push_back({Mark::of(kind, now_, subject, number), released_by_, amount});
      }
    }
    [[nodiscard]] ConnectionId in_network(ConnectionId in_job) const {
      return server_.shared_->jobs[job_].first_connection + in_job;
    }

    Server& server_;
    Outbox& outbox_;
    Time now_;
    std::uint32_t job_;
    Mark released_by_;
  };

  // Null unless the run is to be explained.
  [[nodiscard]] Trail* trail() const {
    return shared_->trails.empty() ? nullptr : &shared_->trails[id_];
  }

  // For either end of a message.
  [[nodiscard]] bool is_sampled(const Trail& own, const Mark& end) const {
    return shared_->connections[end.subject].medium == Connection::Medium::network &&
           own.draw_of(end) <= own.highest_draw;
  }

  template <class Outbox>
  void call_job(Outbox& outbox, Time now, std::uint32_t job, Mark released_by, const auto& call) {
    JobHost<Outbox> host{*this, outbox, now, job, released_by};
    call(*shared_->jobs[job].job, host);
  }

  void tell_job(auto& outbox, Mark arrival, void (Job::*handler)(Host&, ConnectionId)) {
    const ConnectionId id = arrival.subject;
    const std::uint32_t index = shared_->connections[id].job;
    const ConnectionId in_job = id - shared_->jobs[index].first_connection;
    call_job(outbox, arrival.at, index, arrival,
             [&](Job& job, Host& host) { (job.*handler)(host, in_job); });
  }

  void send(auto& outbox, Time now, ConnectionId id, Bytes payload, Bytes flags) {
    ConnectionState& state = shared_->connections[id];
    if (state.messages_posted++ == 0) state.start = now;
    state.posted += payload;
    state.flags += flags;
    const Bytes size = payload + flags;
    const ConnectionPlan& route = shared_->plan.connections[id];
    if (route.source == route.relay && !state.reduces_in_switch()) {
      return forward(outbox, now, id, {.size = size, .ends_message = true});
    }
    state.waiting_for_scale_up.push(size);
    if (!state.copying) copy_next_slice(outbox, now, id);
  }

  void copy_next_slice(auto& outbox, Time now, ConnectionId id) {
    ConnectionState& state = shared_->connections[id];
    state.copying = !state.waiting_for_scale_up.empty();
    if (!state.copying) return;
    Bytes& left = state.waiting_for_scale_up.front();
    const MessagePart slice{.size = std::min(left, kLargestScaleUpSlice),
                            .ends_message = left <= kLargestScaleUpSlice};
    left -= slice.size;
    if (slice.ends_message) state.waiting_for_scale_up.pop();

    const ConnectionPlan& route = shared_->plan.connections[id];
    const auto turn =
        state.medium == Connection::Medium::out_of_switch
            ? ScaleUpLink::Turn{.start = now, .finish = now}
            : shared_->gpus[route.source].out.reserve(now, slice.size, rate_of(state));
    outbox.post(turn.start + shared_->config.scale_up.latency, shared_->unit_of(route.relay),
                {.kind = ControlEvent::Kind::copy_arriving, .subject = id, .piece = slice});
    outbox.post(turn.finish, shared_->unit_of(route.source),
                {.kind = ControlEvent::Kind::copy_left, .subject = id});
  }

  void take_in_slice(auto& outbox, Time now, ControlEvent message) {
    const NicId gpu = shared_->plan.connections[message.subject].relay;
    const ConnectionState& state = shared_->connections[message.subject];
    ScaleUpLink within_switch;
    ScaleUpLink& link =
        state.medium == Connection::Medium::into_switch ? within_switch : shared_->gpus[gpu].in;
    const auto turn = link.reserve(now, message.piece.size, rate_of(state));
    message.kind = ControlEvent::Kind::copy_arrived;
    outbox.post(turn.finish, shared_->unit_of(gpu), message);
  }

  [[nodiscard]] Rate rate_of(const ConnectionState& state) const {
    const ScaleUpConfig& link = shared_->config.scale_up;
    return state.reduces_in_switch() ? link.reduction_rate() : link.rate;
  }

  // A piece has reached the connection's relay: stripes it over the queue pairs, if any.
  void forward(auto& outbox, Time now, ConnectionId id, MessagePart piece) {
    const ConnectionPlan& route = shared_->plan.connections[id];
    if (route.queue_pair_count == 0) {
      copied_in_ += piece.size;
      if (!piece.ends_message) return;
      if (shared_->connections[id].reports_acknowledged) {
        tell_source(outbox, now, id, ControlEvent::Kind::acknowledged);
      }
      return complete_message(outbox, now, id);
    }
    ConnectionState& state = shared_->connections[id];
    const QueuePairId first = route.first_stripe(state.messages_forwarded);
    const QueuePairId end = first + route.stripes();
    state.messages_forwarded += piece.ends_message ? 1 : 0;
    // One that has fled to another's plane takes no share, unless all have.
    std::int64_t sharers = 0;
    for (QueuePairId pair = first; pair < end; ++pair) sharers += nics_.has_moved(pair) ? 0 : 1;
    const bool all_moved = sharers == 0;
    if (all_moved) sharers = route.stripes();
    for (QueuePairId pair = first; pair < end; ++pair) {
      const bool shares = all_moved || !nics_.has_moved(pair);
      const Bytes share{shares ? divide_up(piece.size.count(), sharers--) : 0};
      piece.size -= share;
      nics_.post(outbox, now, pair, {.size = share, .ends_message = piece.ends_message});
    }
  }

  [[nodiscard]] ConnectionId connection_of(const Packet& packet) const {
    return shared_->plan.queue_pairs[packet.queue_pair].connection;
  }

  // Messages complete in order, each when all its stripes have.
  [[nodiscard]] bool all_stripes(ConnectionId id, std::int64_t message,
                                 std::int64_t (Nics::*messages_done)(QueuePairId) const) const {
    const ConnectionPlan& route = shared_->plan.connections[id];
    const QueuePairId first = route.first_stripe(message);
    for (QueuePairId pair = first; pair < first + route.stripes(); ++pair) {
      if ((nics_.*messages_done)(pair) <= message / route.turns) return false;
    }
    return true;
  }

  [[gnu::noinline]] void receive_stripes(auto& outbox, Time now, ConnectionId id) {
    while (all_stripes(id, shared_->connections[id].messages_received, &Nics::messages_received)) {
      complete_message(outbox, now, id);
    }
  }

  [[gnu::noinline]] void acknowledge_stripes(auto& outbox, Time now, ConnectionId id) {
    ConnectionState& state = shared_->connections[id];
    while (state.reports_acknowledged &&
           all_stripes(id, state.messages_acknowledged, &Nics::messages_acknowledged)) {
      ++state.messages_acknowledged;
      tell_source(outbox, now, id, ControlEvent::Kind::acknowledged);
    }
  }

  void complete_message(auto& outbox, Time now, ConnectionId id) {
    ConnectionState& state = shared_->connections[id];
    const Mark arrival = Mark::of(Mark::Kind::data, now, id, state.messages_received++);
    state.last_received = now;
    if (Trail* const own = trail(); own != nullptr && is_sampled(*own, arrival)) {
      own->sampled_arrivals.push_back(arrival);
    }
    tell_job(outbox, arrival, &Job::on_received);
  }

  // A clear-to-send retraces the connection: through the network, then the scale-up domain.
  void send_clear_to_send(auto& outbox, Time now, ConnectionId id) {
    const ConnectionPlan& route = shared_->plan.connections[id];
    if (route.queue_pair_count == 0) {
      return tell_source(outbox, now, id, ControlEvent::Kind::clear_to_send);
    }
    nics_.send_clear_to_send(outbox, now, route.first_queue_pair);
  }

  // A reply has reached the connection's source.
  void hear_reply(auto& outbox, Time now, ConnectionId id, ControlEvent::Kind reply) {
    ConnectionState& state = shared_->connections[id];
    last_reply_ = now;
    if (reply == ControlEvent::Kind::clear_to_send) {
      tell_job(outbox, Mark::of(Mark::Kind::clear_to_send, now, id, state.clear_to_sends_heard++),
               &Job::on_clear_to_send);
    } else {
      tell_job(outbox, Mark::of(Mark::Kind::ack, now, id, state.acks_heard++),
               &Job::on_acknowledged);
    }
  }

  // A reply has reached the connection's relay.
  [[gnu::noinline]] void tell_source(auto& outbox, Time now, ConnectionId id,
                                     ControlEvent::Kind reply) {
    const ConnectionPlan& route = shared_->plan.connections[id];
    if (route.source == route.relay) return hear_reply(outbox, now, id, reply);
    outbox.post(now + shared_->config.scale_up.latency, shared_->unit_of(route.source),
                {.kind = reply, .subject = id});
  }

  Nics nics_;
  Endpoints* shared_;
  Bytes copied_in_;
  Time last_reply_;
  NodeId id_;
};

}  // namespace fabricsim::sim
