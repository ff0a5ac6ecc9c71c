#include "sim/explain/attribution.h"

#include <algorithm>

#include "sim/api/buffers.h"
#include "sim/explain/bursts.h"
#include "sim/explain/pause_tree.h"
#include "sim/explain/travel.h"

namespace fabricsim::sim {
namespace {

// A leg that is within this share of its best has lost nothing.
constexpr double kLeastLostShare = 0.01;
// In frames. ACKs between packets make a queue of one, and only contention makes longer ones.
constexpr std::int64_t kContendedQueue = 2;

// Ports that are this nearly equally busy are told apart by their queues.
constexpr double kEquallyBusy = 0.9;
// A cause that accounts for this share of a delay is given the rest of it too.
constexpr double kMainPart = 0.25;

// The links serve their messages in turn, so other jobs' bytes cost a transfer their share of its
// time.
void attribute_to_scale_up(const Recording& recording, const Leg& leg, std::size_t index,
                           std::vector<Share>& shares) {
  const double waited = leg.span.length() - latency_of(recording, leg, {}) -
                        sending_time(recording.subnet, recording.layout, leg.subject, leg.size);
  if (leg.kind == WaitKind::clear_to_send || waited <= kLeastLostShare * leg.span.length()) return;
  const Span around{leg.span.from - (leg.span.to - leg.span.from), leg.span.to};
  const double lost = std::min(
      waited, leg.span.length() * others_share_of_scale_up(recording, leg.subject, around));
  shares.push_back(
      {CauseKind::scale_up,
       place_of_server(recording, recording.subnet.plan.connections[leg.subject].source), lost,
       index, leg.span});
}

}  // namespace

// Splits the delay of one network transfer among its causes. Each cause in turn takes its part of
// the time that is still unexplained.
class Attribution::LegAnalysis {
 public:
  LegAnalysis(Attribution& attribution, const Leg& leg, std::size_t index,
              std::vector<Share>& shares)
      : attribution_{attribution},
        recording_{attribution.recording_},
        layout_{recording_.layout},
        leg_{leg},
        span_{leg.span},
        route_{recording_.subnet.nic_route(leg.subject)},
        job_{recording_.trace.connections[leg.subject].job},
        path_{path_of(recording_, leg, direction_of(leg))},
        index_{index},
        shares_{shares} {}

  void run() {
    const double best = idle_fabric_time();
    if (span_.length() - best <= kLeastLostShare * span_.length()) return;
    measure_work();
    lost_ = span_.length() - std::max(best, work_ps_);
    // A resent packet is a round trip late, however busy its NIC is meanwhile.
    if (resent_ps_ > 0) {
      lost_ = std::max(lost_, std::min(span_.length() - best, resent_ps_ + (2 * latency())));
    }
    left_ = lost_;
    behind_own_ps_ = span_.length() - best - lost_;
    if (left_ <= kLeastLostShare * span_.length()) return;
    for (const auto [port, share] : path_.crossings) {
      hops_.push_back({port, recording_.history.use_of(port, span_)});
    }
    const Hop* const hottest = find_hottest();
    const double contention = hottest != nullptr ? excess_ps(*hottest) : 0;
    const PortIndex bottleneck =
        hottest != nullptr && contention > 0 ? bottleneck_of(*hottest) : kNowhere;
    attribute_to_port(bottleneck, take(contention));
    attribute_to_outage();
    attribute_to_timeouts();
    attribute_to_credits();
    attribute_to_holds();
    attribute_to_losses();
    // A link that congestion control has left idle is not to blame for that time.
    const bool leaves_idle =
        is_throttled() && contention + work_ps_ < kEquallyBusy * span_.length();
    if (contention >= kMainPart * lost_ && !leaves_idle) attribute_to_port(bottleneck, take(left_));
    attribute_to_queue();
    attribute_to_queue_of_ack();
    attribute_to_throttling();
  }

 private:
  struct Hop {
    PortIndex port;
    PortUse use;
  };

  [[nodiscard]] const ModelConfig& config() const { return recording_.subnet.config; }
  [[nodiscard]] const Connection& connection() const { return recording_.connection(leg_.subject); }
  [[nodiscard]] double sending_time(Bytes payload) const {
    return sim::sending_time(recording_.subnet, layout_, leg_.subject, payload);
  }
  [[nodiscard]] double latency() const { return latency_of(recording_, leg_, path_); }
  [[nodiscard]] double idle_fabric_time() const { return latency() + sending_time(leg_.size); }

  // Whether another job was using the NIC in the same direction.
  [[nodiscard]] bool is_shared(const std::vector<Sharers>& by_nic, NicId nic) const {
    return !by_nic.empty() && std::ranges::any_of(by_nic[nic], [&](ConnectionId id) {
      return recording_.trace.connections[id].job != job_ &&
             recording_.active_span(id).within(span_).length() > 0;
    });
  }

  [[nodiscard]] Bytes posted_by_job() const {
    if (!connection().carries_one_message) {
      return posted_beside(recording_, leg_.subject, span_);
    }
    Bytes posted;
    for (const ConnectionId id : attribution_.senders_[route_.relay]) {
      const Trace::ConnectionUse& state = recording_.trace.connections[id];
      if (state.job == job_ && state.start >= span_.from && state.start < span_.to) {
        posted += state.posted;
      }
    }
    return posted;
  }

  // While its NIC sends the job's other bytes, a transfer waits on any fabric.
  void measure_work() {
    const Cut& out = layout_.out_of(route_.relay);
    const Cut& in = layout_.into(route_.destination);
    const PortUse sender = recording_.use_of(out, span_);
    const PortUse receiver = recording_.use_of(layout_.out_of(route_.destination), span_);
    resent_ps_ =
        picoseconds_for(direction_of(leg_) == Direction::data ? sender.resent : receiver.resent,
                        out.bits_per_second);
    timed_out_ps_ =
        direction_of(leg_) == Direction::data ? sender.timed_out_ps : receiver.timed_out_ps;
    shares_sender_ = is_shared(attribution_.senders_, route_.relay);
    work_ps_ = picoseconds_for(sender.bytes - sender.resent, out.bits_per_second);
    if (shares_sender_) work_ps_ = std::min(work_ps_, sending_time(posted_by_job()));
    if (leg_.round_ps) {
      work_ps_ = std::min(work_ps_, *leg_.round_ps);
      shares_sender_ = true;
    }
    owns_receiver_ =
        connection().serves_collective && !is_shared(attribution_.receivers_, route_.destination);
    if (!owns_receiver_ && receiver.discarded == 0) return;
    const double received = recording_.use_of(in, span_).bytes;
    if (received > 0) wasted_share_ = std::min(1.0, receiver.discarded / received);
    if (owns_receiver_) {
      work_ps_ =
          std::max(work_ps_, picoseconds_for(received - receiver.discarded, in.bits_per_second));
    }
  }

  [[nodiscard]] std::optional<PortIndex> fault_beside(PortIndex port) const {
    return recording_.impairments.first_among(layout_.cut_of(port).ports, span_);
  }

  // Whether waiting at the port is something that a better fabric or placement would spare the job.
  [[nodiscard]] bool is_avoidable(PortIndex port) const {
    if (layout_.joins_switches(port) || fault_beside(port)) return true;
    if (layout_.role_of(port) == Layout::Role::from_nic) {
      return shares_sender_ && direction_of(leg_) == Direction::data;
    }
    return direction_of(leg_) == Direction::data ? !owns_receiver_
                                                 : is_shared(attribution_.receivers_, route_.relay);
  }

  [[nodiscard]] bool is_contended(const Hop& hop) const {
    const bool queued = hop.use.peak_queue >= config().transport.largest_frame() * kContendedQueue;
    return (queued || layout_.role_of(hop.port) == Layout::Role::from_nic) &&
           is_avoidable(hop.port);
  }

  // Returns how much longer the port was busy than the job's NIC, without packets that were wasted.
  [[nodiscard]] double excess_ps(const Hop& hop) const {
    const double busy = recording_.busy_ps(hop.port, hop.use, span_);
    if (layout_.role_of(hop.port) == Layout::Role::from_nic) return busy - resent_ps_ - work_ps_;
    return (busy * (1 - wasted_share_)) - work_ps_;
  }

  [[nodiscard]] const Hop* find_hottest() const {
    double most = 0;
    for (const Hop& hop : hops_) {
      if (is_contended(hop)) most = std::max(most, excess_ps(hop));
    }
    const Hop* hottest = nullptr;
    for (const Hop& hop : hops_) {
      if (most == 0 || !is_contended(hop) || excess_ps(hop) < kEquallyBusy * most) continue;
      if (hottest == nullptr || hop.use.peak_queue >= hottest->use.peak_queue) hottest = &hop;
    }
    return hottest;
  }

  // A link between switches that is held much of the time goes at the pace of the one that holds
  // it.
  [[nodiscard]] PortIndex bottleneck_of(const Hop& hop) const {
    if (!layout_.joins_switches(hop.port) || hop.use.held_ps < kMainPart * span_.length()) {
      return hop.port;
    }
    const std::optional<PortIndex> root = root_of_hold(recording_, hop.port, span_);
    const bool sets_pace =
        root && layout_.joins_switches(*root) &&
        excess_ps({*root, recording_.history.use_of(*root, span_)}) > excess_ps(hop) &&
        (path_.crosses(*root) || holds_up_job_anyway(*root, lost_));
    return sets_pace ? *root : hop.port;
  }

  double take(double time) {
    time = std::min(time, left_);
    left_ -= time;
    return time;
  }

  void add(CauseKind kind, PortIndex place, double time, PortIndex felt_at = kNowhere) {
    if (time > 0) {
      shares_.push_back({kind, place, time, index_, span_, felt_at, behind_own_ps_ * time / lost_});
    }
  }

  // The NIC's backlog after an outage is the outage's doing too.
  void add_outage(PortIndex place, double time, PortIndex felt_at = kNowhere) {
    if (time <= 0) return;
    shares_.push_back({CauseKind::failure, place,
                       time * (1 + (std::max(0.0, behind_own_ps_) / lost_)), index_, span_,
                       felt_at});
  }

  // Time lost between switches counts as a collision, until correct_bursts() has seen the other
  // links.
  void attribute_to_port(PortIndex port, double time) {
    if (time <= 0) return;
    if (recording_.impairments.of(port, span_).costs_capacity()) {
      return add(CauseKind::failure, port, time);
    }
    if (layout_.joins_switches(port)) {
      return add(CauseKind::ecmp_collision, port, time - attribute_to_rerouting(port, time));
    }
    if (const std::optional<PortIndex> fault = fault_beside(port)) {
      return add(CauseKind::failure, *fault, time, port);
    }
    add(layout_.role_of(port) == Layout::Role::to_nic ? CauseKind::incast
                                                      : CauseKind::oversubscription,
        port, time);
  }

  // Attributes to a failure the part of `time` by which it raised the port's load, and returns that
  // part.
  double attribute_to_rerouting(PortIndex port, double time) {
    const Paths::Epoch epoch = recording_.paths.epoch_at(span_.to);
    if (epoch == 0) return 0;
    std::optional<PortIndex> fault = fault_beside(port);
    if (!fault) fault = recording_.impairments.first_down(span_);
    if (!fault) return 0;
    const double before = healthy_load(port);
    const double after = recording_.paths.loads(epoch)[port];
    if (after <= before) return 0;
    const double part = time * std::min(1.0, span_.length() * (1 - (before / after)) / lost_);
    add(CauseKind::failure, *fault, part, port);
    return part;
  }

  // Returns the load to compare the port's with. A failure draws the hashes anew, so under hashing
  // that is the worst collision of the healthy fabric.
  double healthy_load(PortIndex port) {
    const std::vector<float>& loads = recording_.paths.loads(0);
    float most = 0;
    if (!recording_.paths.are_hashed()) {
      for (const PortIndex each : layout_.cut_of(port).ports) most = std::max(most, loads[each]);
      return most;
    }
    if (!attribution_.worst_healthy_load_) {
      for (PortIndex each = 0; each < loads.size(); ++each) {
        if (layout_.joins_switches(each)) most = std::max(most, loads[each]);
      }
      attribution_.worst_healthy_load_ = most;
    }
    return *attribution_.worst_healthy_load_;
  }

  // Returns the ports of the data and of the replies, because lost ACKs stall a transfer too.
  [[nodiscard]] std::vector<PortIndex> ports_both_ways() const {
    std::vector<PortIndex> ports;
    ports.reserve(2 * hops_.size());
    for (const Hop& hop : hops_) ports.push_back(hop.port);
    if (direction_of(leg_) == Direction::replies) return ports;
    for (const auto [port, share] : path_of(recording_, leg_, Direction::replies).crossings) {
      ports.push_back(port);
    }
    return ports;
  }

  void attribute_to_outage() {
    if (recording_.impairments.none()) return;
    for (const PortIndex port : ports_both_ways()) {
      const Impairment impairment = recording_.impairments.of(port, span_);
      if (impairment.down || impairment.stuck) return add_outage(port, take(left_));
    }
    // The route may have ended short of the dead link.
    const bool arrives = layout_.role_of(hops_.back().port) == Layout::Role::to_nic;
    if (const auto fault = arrives ? std::nullopt : recording_.impairments.first_down(span_)) {
      add_outage(*fault, take(left_));
    }
  }

  // A step ends only when all of its traffic has passed. So where that overloads a link, the
  // pauses only carry the completions, and the cause is the link's.
  [[nodiscard]] bool holds_up_job_anyway(PortIndex root, double time) const {
    return layout_.joins_switches(root) &&
           recording_.jobs[job_].job->structure() == Job::Structure::steps &&
           excess_ps({root, recording_.history.use_of(root, span_)}) >= kMainPart * time &&
           attribution_.ports_of(job_)[root];
  }

  void attribute_to_holds() {
    const Hop& held =
        *std::ranges::max_element(hops_, {}, [](const Hop& hop) { return hop.use.held_ps; });
    if (held.use.held_ps == 0 || left_ <= 0) return;
    const std::optional<PortIndex> root = root_of_hold(recording_, held.port, span_);
    if (!root) return;
    const double time =
        take(held.use.held_ps >= kMainPart * left_ && resent_ps_ == 0 ? left_ : held.use.held_ps);
    if (recording_.impairments.of(*root, span_).costs_capacity()) {
      add_outage(*root, time, held.port);
    } else if (starved_share({*root, recording_.history.use_of(*root, span_)}) >= kMainPart) {
      add(CauseKind::window, *root, time, held.port);
    } else if (!path_.crosses(*root) && !holds_up_job_anyway(*root, time)) {
      add(CauseKind::pfc_victim, *root, time, held.port);
    } else if (is_avoidable(*root)) {
      attribute_to_port(*root, time);
    }
  }

  // Returns the port on the way, or on the way back, at whose link most packets were dropped.
  [[nodiscard]] std::optional<PortIndex> find_lossiest(Span span) const {
    std::int64_t most = 0;
    std::optional<PortIndex> worst;
    for (const PortIndex port : ports_both_ways()) {
      // A drop counts at either end of a link.
      const std::int64_t drops = recording_.history.use_of(port, span).drops +
                                 recording_.history.use_of(layout_.opposite(port), span).drops;
      if (drops <= most) continue;
      most = drops;
      worst = port;
    }
    return worst;
  }

  // The packet may have been lost before this transfer began to wait behind it.
  void attribute_to_timeouts() {
    if (timed_out_ps_ == 0) return;
    const Span wait{std::max(Time{}, span_.from - config().recovery.first_timeout), span_.to};
    if (const std::optional<PortIndex> port = find_lossiest(wait)) {
      add(CauseKind::timeout, *port, take(timed_out_ps_));
    }
  }

  void attribute_to_losses() {
    if (resent_ps_ == 0 || left_ <= 0) return;
    if (const std::optional<PortIndex> port = find_lossiest(span_)) {
      return add(CauseKind::loss, *port, take(left_));
    }
    add(CauseKind::loss, hops_.front().port,
        take(resent_ps_ >= kMainPart * left_ ? left_ : resent_ps_));
  }

  // Returns the share of the span for which a port's own credits kept it from sending.
  [[nodiscard]] double starved_share(const Hop& hop) const {
    const double allowed = share_that_credits_allow(config(), layout_.link_of(hop.port));
    return std::min(hop.use.held_ps,
                    recording_.busy_ps(hop.port, hop.use, span_) * ((1 / allowed) - 1)) /
           span_.length();
  }

  void attribute_to_credits() {
    const Hop& starved =
        *std::ranges::max_element(hops_, {}, [&](const Hop& hop) { return starved_share(hop); });
    const double time = starved_share(starved) * span_.length();
    add(CauseKind::window, starved.port, take(time >= kMainPart * left_ ? left_ : time),
        starved.port);
  }

  [[nodiscard]] const Hop& most_congested() const {
    return *std::ranges::max_element(hops_, {}, [&](const Hop& hop) {
      return std::pair{recording_.history.ecn_marks(hop.port),
                       recording_.history.longest_queue(hop.port)};
    });
  }

  // A sender that has been slowed stays slow long after the queue has gone. A scheme that goes by
  // marks cannot have acted without any.
  [[nodiscard]] bool is_throttled() const {
    return config().controls_congestion() && direction_of(leg_) == Direction::data &&
           (!config().congestion.traits.cnp_interval ||
            recording_.history.ecn_marks(most_congested().port) > 0);
  }

  void attribute_to_throttling() {
    if (!is_throttled()) return;
    // The NIC is also idle while the last bytes travel.
    const double travel = std::min(latency(), std::max(0.0, work_ps_ - sending_time(leg_.size)));
    add(CauseKind::congestion_control, most_congested().port, take(std::max(0.0, left_ - travel)));
  }

  // A short transfer can wait behind a queue that the readings spread too thinly to see.
  void attribute_to_queue() {
    const Hop& longest =
        *std::ranges::max_element(hops_, {}, [](const Hop& hop) { return hop.use.peak_queue; });
    if (layout_.role_of(longest.port) == Layout::Role::from_nic || !is_contended(longest)) return;
    attribute_to_port(longest.port,
                      take(picoseconds_for(longest.use.peak_queue.real(),
                                           layout_.link_of(longest.port).rate.real())));
  }

  // The last ACK of a flow waits behind other flows' data on its way back.
  void attribute_to_queue_of_ack() {
    if (leg_.kind != WaitKind::ack || config().switches.ack_class != AckClass::data) return;
    for (const auto [port, share] : path_of(recording_, leg_, Direction::replies).crossings) {
      const Bytes queue = recording_.history.use_of(port, span_).peak_queue;
      if (layout_.role_of(port) == Layout::Role::from_nic ||
          queue < config().transport.largest_frame() * kContendedQueue) {
        continue;
      }
      attribute_to_port(
          port, take(share * picoseconds_for(queue.real(), layout_.link_of(port).rate.real())));
    }
  }

  Attribution& attribution_;
  Recording& recording_;
  const Layout& layout_;
  const Leg& leg_;
  Span span_;
  ConnectionPlan route_;
  std::uint32_t job_;
  Path path_;
  std::size_t index_;
  std::vector<Share>& shares_;

  std::vector<Hop> hops_;
  double work_ps_ = 0;
  double resent_ps_ = 0;
  double timed_out_ps_ = 0;
  double wasted_share_ = 0;  // The share of what reached the receiver that it discarded.
  bool shares_sender_ = false;
  bool owns_receiver_ = false;
  double behind_own_ps_ = 0;
  double lost_ = 0;
  double left_ = 0;
};

Attribution::Attribution(Recording& recording) : recording_{recording} {
  if (recording.jobs.size() < 2) return;
  senders_.resize(recording.subnet.network.nics.size());
  receivers_.resize(senders_.size());
  for (ConnectionId id = 0; id < recording.trace.connections.size(); ++id) {
    const ConnectionPlan route = recording.subnet.nic_route(id);
    if (route.queue_pair_count == 0) continue;
    senders_[route.relay].push_back(id);
    receivers_[route.destination].push_back(id);
  }
  for (std::vector<Sharers>* by_nic : {&senders_, &receivers_}) {
    for (Sharers& sharers : *by_nic) {
      if (!sharers.empty() && recording.trace.connections[sharers.front()].job ==
                                  recording.trace.connections[sharers.back()].job) {
        sharers = Sharers{};
      }
    }
  }
}

const std::vector<bool>& Attribution::ports_of(std::uint32_t job) {
  std::vector<bool>& crossed = ports_of_[job];
  if (!crossed.empty()) return crossed;
  crossed.resize(recording_.layout.port_count());
  const std::vector<QueuePairPlan>& pairs = recording_.subnet.plan.queue_pairs;
  Path path;
  for (QueuePairId id = 0; id < pairs.size(); ++id) {
    if (recording_.trace.connections[pairs[id].connection].job != job) continue;
    path.crossings.clear();
    recording_.paths.follow(id, Direction::data, 0, path);
    for (const auto [port, share] : path.crossings) crossed[port] = true;
  }
  return crossed;
}

std::vector<Share> Attribution::split(std::span<const Leg> legs) {
  std::vector<Share> shares;
  for (std::size_t index = 0; index < legs.size(); ++index) {
    const Leg& leg = legs[index];
    if (leg.kind == WaitKind::overrun) {
      shares.push_back({CauseKind::straggler, leg.subject, leg.span.length(), index, leg.span});
    } else if (recording_.subnet.nic_route(leg.subject).queue_pair_count > 0) {
      LegAnalysis{*this, leg, index, shares}.run();
    } else if (recording_.jobs.size() > 1) {
      attribute_to_scale_up(recording_, leg, index, shares);
    }
  }
  correct_bursts(recording_, legs, shares);
  add_travel(recording_, legs, shares);
  std::ranges::stable_sort(shares, {}, &Share::leg);
  return shares;
}

}  // namespace fabricsim::sim
