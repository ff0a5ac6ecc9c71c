// A server: its NICs, its GPUs' scale-up links, and the parts of jobs that run on it.
#pragma once

#include <utility>
#include <vector>

#include "sim/job.h"
#include "sim/model/endpoints.h"
#include "sim/model/nic_port.h"
#include "sim/results.h"

namespace fabricsim::sim {

class Server {
 public:
  // `port_at` gives the port behind each pair of inlets.
  Server(Endpoints& endpoints, NodeId id, std::span<const Wire> wires, std::vector<PortId> port_at)
      : shared_{&endpoints},
        transport_{endpoints.config.transport},
        port_at_{std::move(port_at)},
        id_{id} {
    ports_.reserve(wires.size());
    for (const Wire& wire : wires) {
      ports_.emplace_back(wire, static_cast<PortId>(ports_.size()),
                          endpoints.config.switches.ack_class);
    }
  }

  void on_arrival(auto& outbox, Time now, Inlet inlet, const Packet& packet) {
    NicPort& port = ports_[port_at_[inlet / 2]];
    if (packet.is_data()) {
      receive_data(outbox, now, port, packet);
    } else if (packet.kind == PacketKind::ack) {
      shared_->send_queues[packet.queue_pair].on_ack(now, packet);
    } else if (packet.is_pfc_frame()) {
      port.obey(outbox, now, packet.kind);
    } else {
      receive_clear_to_send(outbox, now, shared_->plan.queue_pairs[packet.queue_pair].connection);
    }
  }

  void on_timer(auto& outbox, Time now, PortId port) {
    ports_[port].on_free(outbox, now, shared_->send_queues, transport_);
  }

  void on_message(auto& outbox, Time now, const Message& message) {
    switch (message.kind) {
      case Message::Kind::start_job:
        return call_job(outbox, now, message.subject,
                        [](Job& job, Host& host) { job.on_start(host); });
      case Message::Kind::signal:
        return call_job(outbox, now, message.subject,
                        [&](Job& job, Host& host) { job.on_signal(host, message.signal); });
      case Message::Kind::copy_left:
        return copy_next_slice(outbox, now, message.subject);
      case Message::Kind::copy_arriving:
        return take_in_slice(outbox, now, message);
      case Message::Kind::copy_arrived:
        return forward(outbox, now, message.subject, message.piece);
      case Message::Kind::clear_to_send:
        return tell_job(outbox, now, message.subject, &Job::on_clear_to_send);
    }
  }

  [[nodiscard]] std::size_t port_count() const { return ports_.size(); }

  [[nodiscard]] PortCounters read_port(PortId port, Time now) const {
    PortCounters counters;
    counters.tx_bytes = ports_[port].transmitter().tx_bytes();
    counters.paused = ports_[port].transmitter().paused_time(now);
    return counters;
  }

  void add_to(Totals& totals) const {
    for (const NicPort& port : ports_) totals.sent += port.payload_sent();
    totals.delivered += delivered_;
    totals.through_spines += through_spines_;
    totals.data_packet_hops += data_packet_hops_;
  }

  // Payload that has reached its destination here, by either medium.
  [[nodiscard]] Bytes bytes_arrived() const { return delivered_ + copied_in_; }

 private:
  template <class Outbox>
  class JobHost final : public Host {
   public:
    JobHost(Server& server, Outbox& outbox, Time now, std::uint32_t job)
        : server_{server}, outbox_{outbox}, now_{now}, job_{job} {}

    [[nodiscard]] NodeId server() const override { return server_.id_; }
    [[nodiscard]] Time now() const override { return now_; }
    void send(ConnectionId connection, Bytes size) override {
      server_.send(outbox_, now_, in_network(connection), size);
    }
    void clear_to_send(ConnectionId connection) override {
      server_.send_clear_to_send(outbox_, now_, in_network(connection));
    }
    void signal(NodeId server, Time delay, const Signal& signal) override {
      outbox_.post(now_ + delay, server_.shared_->first_unit + server,
                   {.kind = Message::Kind::signal, .subject = job_, .signal = signal});
    }

   private:
    [[nodiscard]] ConnectionId in_network(ConnectionId in_job) const {
      return server_.shared_->jobs[job_].first_connection + in_job;
    }

    Server& server_;
    Outbox& outbox_;
    Time now_;
    std::uint32_t job_;
  };

  template <class Outbox>
  void call_job(Outbox& outbox, Time now, std::uint32_t job, const auto& call) {
    JobHost<Outbox> host{*this, outbox, now, job};
    call(*shared_->jobs[job].job, host);
  }

  void tell_job(auto& outbox, Time now, ConnectionId id,
                void (Job::*handler)(Host&, ConnectionId)) {
    const std::uint32_t index = shared_->connections[id].job;
    const ConnectionId in_job = id - shared_->jobs[index].first_connection;
    call_job(outbox, now, index, [&](Job& job, Host& host) { (job.*handler)(host, in_job); });
  }

  void send(auto& outbox, Time now, ConnectionId id, Bytes size) {
    ConnectionState& state = shared_->connections[id];
    if (state.messages_posted++ == 0) state.start = now;
    state.posted += size;
    const ConnectionPlan& route = shared_->plan.connections[id];
    if (route.source == route.relay) {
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
    const Piece slice{.size = std::min(left, kLargestScaleUpSlice),
                      .ends_message = left <= kLargestScaleUpSlice};
    left -= slice.size;
    if (slice.ends_message) state.waiting_for_scale_up.pop();

    const ConnectionPlan& route = shared_->plan.connections[id];
    const ScaleUpConfig& link = shared_->config.scale_up;
    const auto turn = shared_->gpus[route.source].out.reserve(now, slice.size, link.rate);
    outbox.post(turn.start + link.latency, shared_->unit_of(route.relay),
                {.kind = Message::Kind::copy_arriving, .subject = id, .piece = slice});
    outbox.post(turn.finish, shared_->unit_of(route.source),
                {.kind = Message::Kind::copy_left, .subject = id});
  }

  void take_in_slice(auto& outbox, Time now, Message message) {
    const NicId gpu = shared_->plan.connections[message.subject].relay;
    const auto turn =
        shared_->gpus[gpu].in.reserve(now, message.piece.size, shared_->config.scale_up.rate);
    message.kind = Message::Kind::copy_arrived;
    outbox.post(turn.finish, shared_->unit_of(gpu), message);
  }

  // A piece has reached the connection's relay: stripes it over the queue pairs, if any.
  void forward(auto& outbox, Time now, ConnectionId id, Piece piece) {
    const ConnectionPlan& route = shared_->plan.connections[id];
    if (route.queue_pair_count == 0) {
      copied_in_ += piece.size;
      if (piece.ends_message) complete_message(outbox, now, id);
      return;
    }
    for (std::uint32_t stripe = 0; stripe < route.queue_pair_count; ++stripe) {
      const Bytes share{divide_up(piece.size.count(), route.queue_pair_count - stripe)};
      piece.size -= share;
      const QueuePairId pair = route.first_queue_pair + stripe;
      ports_[shared_->plan.queue_pairs[pair].sender.port].post(
          outbox, now, shared_->send_queues, pair,
          {.size = share, .ends_message = piece.ends_message});
    }
  }

  void receive_data(auto& outbox, Time now, NicPort& port, const Packet& packet) {
    const Bytes payload = packet.size() - transport_.header;
    data_packet_hops_ += packet.switch_hops + 1;
    through_spines_ += packet.switch_hops > 1 ? payload : Bytes{};
    ReceiveQueue& queue = shared_->receive_queues[packet.queue_pair];
    if (!queue.accept(packet)) return;
    delivered_ += payload;
    if (packet.wants_ack) port.reply(outbox, now, queue.reply(PacketKind::ack, transport_.ack));
    if (packet.ends_message) {
      receive_stripe(outbox, now, shared_->plan.queue_pairs[packet.queue_pair].connection);
    }
  }

  [[gnu::noinline]] void receive_stripe(auto& outbox, Time now, ConnectionId id) {
    const ConnectionPlan& route = shared_->plan.connections[id];
    for (const ReceiveQueue& queue : std::span{shared_->receive_queues}.subspan(
             route.first_queue_pair, route.queue_pair_count)) {
      if (queue.messages() == shared_->connections[id].messages_received) return;
    }
    complete_message(outbox, now, id);
  }

  void complete_message(auto& outbox, Time now, ConnectionId id) {
    ++shared_->connections[id].messages_received;
    shared_->connections[id].last_received = now;
    tell_job(outbox, now, id, &Job::on_received);
  }

  // A clear-to-send retraces the connection: through the network, then the scale-up domain.
  void send_clear_to_send(auto& outbox, Time now, ConnectionId id) {
    const ConnectionPlan& route = shared_->plan.connections[id];
    if (route.queue_pair_count == 0) return receive_clear_to_send(outbox, now, id);
    const QueuePairId pair = route.first_queue_pair;
    ports_[shared_->plan.queue_pairs[pair].receiver.port].reply(
        outbox, now,
        shared_->receive_queues[pair].reply(PacketKind::clear_to_send, transport_.clear_to_send()));
  }

  [[gnu::noinline]] void receive_clear_to_send(auto& outbox, Time now, ConnectionId id) {
    const ConnectionPlan& route = shared_->plan.connections[id];
    if (route.source == route.relay) return tell_job(outbox, now, id, &Job::on_clear_to_send);
    outbox.post(now + shared_->config.scale_up.latency, shared_->unit_of(route.source),
                {.kind = Message::Kind::clear_to_send, .subject = id});
  }

  Endpoints* shared_;
  TransportConfig transport_;
  std::vector<PortId> port_at_;
  std::vector<NicPort> ports_;
  std::int64_t data_packet_hops_ = 0;
  Bytes delivered_;
  Bytes through_spines_;
  Bytes copied_in_;
  NodeId id_;
};

}  // namespace fabricsim::sim
