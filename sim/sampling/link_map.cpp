#include "sim/sampling/link_map.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace fabricsim::sim {
namespace {

// Under strict scheduling, a class has this many times the claim of the one below it. With many
// classes it has less, so that the sums of all claims stay precise.
constexpr double kStrictPreference = 10'000;
constexpr double kStrictPreferenceAmongMany = 50;
constexpr double kMessagesUnderWay = 4;  // On one of NCCL's connections.

double packets_of(const ConnectionLoad& load, const TransportConfig& transport) {
  const double message = load.bytes / load.messages;
  return load.messages * std::ceil(message / transport.mtu.real());
}

double wire_bytes_of(const ConnectionLoad& load, const TransportConfig& transport) {
  return load.bytes + (packets_of(load, transport) * (transport.header + transport.framing).real());
}

double reply_bytes_of(const ConnectionLoad& load, const ModelConfig& config) {
  const TransportConfig& transport = config.transport;
  const auto every =
      static_cast<double>(config.congestion.traits.acks_every_packet ? 1 : transport.ack_every);
  return (std::max(load.messages, packets_of(load, transport) / every) *
          (transport.ack + transport.framing).real()) +
         (load.messages * (transport.clear_to_send() + transport.framing).real());
}

}  // namespace

LinkMap::LinkMap(const Subnet& subnet, std::uint64_t seed)
    : subnet_{subnet},
      layout_{subnet.network},
      paths_{subnet, layout_, seed},
      spreads_{subnet.config.balancer.traits != Reordering::never},
      first_scale_up_link_{static_cast<LinkId>(layout_.port_count() + layout_.cuts().size())},
      sums_(first_scale_up_link_ + (2 * subnet.network.nics.size() * subnet.network.gpus_per_nic)) {
  for (const auto& job : subnet.jobs) {
    for (const Connection& connection : job->connections()) media_.push_back(connection.medium);
  }
  find_phases();
}

// A link that goes down or comes back begins a phase only when the routes have followed it. What
// happens in between is left to exact packets.
void LinkMap::find_phases() {
  const FaultPlan& faults = subnet_.faults;
  std::map<Time, Time> starts{{Time{}, Time{}}};  // With the change that led to each.
  std::map<Endpoint, PortChange> states;
  auto rerouting = faults.reroutings.begin();
  for (auto change = faults.changes.begin(); change != faults.changes.end();) {
    const Time now = change->at;
    bool reroutes = false;
    for (; change != faults.changes.end() && change->at == now; ++change) {
      reroutes |= std::exchange(states[change->port], *change).down != change->down;
    }
    starts.try_emplace(reroutes ? (rerouting++)->at : now, now);
  }
  Time last_change;
  for (const auto& [start, changed_at] : starts) {
    last_change = std::max(last_change, changed_at);
    states.clear();
    for (const PortChange& change : faults.changes) {
      if (change.at <= last_change) states[change.port] = change;
    }
    const bool is_healthy = std::ranges::none_of(states, [&](const auto& entry) {
      const PortChange& state = entry.second;
      return state.down || state.loss > 0 || state.rate < subnet_.network.link_at(state.port).rate;
    });
    double loss = 0;
    for (const auto& [port, state] : states) loss = std::max(loss, state.loss);
    phases_.push_back({start, paths_.epoch_at(start), changed_at, last_change, is_healthy, loss});
  }
}

Paths::Epoch LinkMap::epoch_of(std::size_t phase) const {
  return phase == kHealthy ? 0 : phases_[phase].epoch;
}

LinkId LinkMap::cut_link_of(PortIndex port) const {
  return static_cast<LinkId>(layout_.port_count() +
                             (&layout_.cut_of(port) - layout_.cuts().data()));
}

const std::vector<double>& LinkMap::rates_in(std::size_t phase) {
  std::vector<double>& rates = rates_[phase];
  if (!rates.empty()) return rates;
  std::vector<double> own(layout_.port_count());
  for (PortIndex port = 0; port < own.size(); ++port) own[port] = layout_.link_of(port).rate.real();
  rates = own;
  for (const PortChange& change : subnet_.faults.changes) {
    if (phase == kHealthy || change.at > phases_[phase].last_change) break;
    rates[layout_.index_of(change.port)] = change.rate.real();
    own[layout_.index_of(change.port)] = change.down ? 0 : change.rate.real();
  }
  for (const Cut& cut : layout_.cuts()) {
    double sum = 0;
    double live = 0;
    double slowest = std::numeric_limits<double>::infinity();
    for (const PortIndex member : cut.ports) {
      if (own[member] == 0) continue;
      sum += own[member];
      ++live;
      slowest = std::min(slowest, own[member]);
    }
    // Spraying and flowlets give a port that is slower than its equals as much as those.
    const bool evens_out = !spreads_ || subnet_.config.balancer.name == kAdaptiveRouting;
    rates.push_back(evens_out ? sum : live * slowest);
    if (live == 0) rates.back() = cut.bits_per_second;
  }
  return rates;
}

double LinkMap::weight_of(Priority priority) const {
  const ClassConfig& classes = subnet_.config.classes;
  if (classes.scheduling == Scheduling::weighted) {
    return static_cast<double>(classes.weights[priority]);
  }
  const double step = classes.count() <= 4 ? kStrictPreference : kStrictPreferenceAmongMany;
  double weight = 1;
  for (const Priority other : classes.priorities) weight *= other < priority ? step : 1;
  return weight;
}

void LinkMap::add(LinkId link, double first, double second) {
  Sum& sum = sums_[link];
  if (sum.first == 0 && sum.second == 0) touched_.push_back(link);
  sum.first += first;
  sum.second += second;
}

void LinkMap::add_scale_up(const ConnectionLoad& load) {
  using Medium = Connection::Medium;
  const ConnectionPlan& route = subnet_.plan.connections[load.connection];
  const Medium medium = media_[load.connection];
  const bool reduces = medium >= Medium::into_switch;
  if (route.source == route.relay && !reduces) return;
  const ScaleUpConfig& scale_up = subnet_.config.scale_up;
  const double busy =
      picoseconds_for(load.bytes, (reduces ? scale_up.reduction_rate() : scale_up.rate).real());
  const LinkId first = first_scale_up_link_;
  if (medium != Medium::out_of_switch) add(first + (2 * route.source), busy, 1);
  if (medium != Medium::into_switch) add(first + (2 * route.relay) + 1, busy, 1);
}

void LinkMap::follow(ConnectionId connection, Direction direction, Paths::Epoch epoch,
                     const auto& visit) {
  const ConnectionPlan& route = subnet_.plan.connections[connection];
  const std::span pairs =
      std::span{subnet_.plan.queue_pairs}.subspan(route.first_queue_pair, route.queue_pair_count);
  for (std::uint32_t index = 0; index < pairs.size(); ++index) {
    // A queue pair that a failure has moved to another plane takes no share, unless all have moved.
    const QueuePairId id = route.first_queue_pair + index;
    const QueuePairId first = id - (index % route.stripes());
    double sharers = route.stripes();
    for (QueuePairId each = first; epoch > 0 && each < first + route.stripes(); ++each) {
      sharers -= paths_.has_moved(each, epoch) ? 1 : 0;
    }
    if (epoch > 0 && sharers > 0 && paths_.has_moved(id, epoch)) continue;
    path_.crossings.clear();
    paths_.follow(id, direction, epoch, path_);
    visit(path_, 1 / (sharers > 0 ? sharers : route.stripes()) / route.turns);
  }
}

Footprint LinkMap::footprint(std::span<const ConnectionLoad> loads, std::size_t phase,
                             Detail detail) {
  if (spreads_) detail = Detail::cuts;
  const TransportConfig& transport = subnet_.config.transport;
  const std::vector<double>& rates = rates_in(phase);
  Footprint footprint;
  for (const ConnectionLoad& load : loads) {
    add_scale_up(load);
    const ConnectionPlan& route = subnet_.plan.connections[load.connection];
    if (route.queue_pair_count == 0) continue;
    const QueuePairPlan& pair = subnet_.plan.queue_pairs[route.first_queue_pair];
    const double bytes = wire_bytes_of(load, transport);
    // A port serves its queue pairs in turn, and each message that is under way has its own.
    const double weight =
        weight_of(pair.priority) * route.stripes() *
        std::min({static_cast<double>(route.turns), load.messages, kMessagesUnderWay});
    footprint.data_packet_hops += packets_of(load, transport) * (pair.switch_hops + 1);
    follow(load.connection, Direction::data, epoch_of(phase), [&](const Path& path, double part) {
      footprint.latency = std::max(footprint.latency, path.latency);
      for (const auto [port, share] : path.crossings) {
        const auto load_link = [&, of_bytes = part * share](LinkId link) {
          add(link, picoseconds_for(bytes * of_bytes, rates[link]), weight * of_bytes);
        };
        const bool is_in_cut = detail != Detail::ports && layout_.joins_switches(port);
        if (is_in_cut) load_link(cut_link_of(port));
        if (!is_in_cut || detail == Detail::ports_and_cuts) load_link(port);
      }
    });
  }
  std::ranges::sort(touched_);
  footprint.demands.reserve(touched_.size());
  for (const LinkId link : touched_) {
    const auto [busy, weight] = std::exchange(sums_[link], {});
    footprint.demands.push_back({link, static_cast<float>(busy), static_cast<float>(weight)});
    footprint.busiest_ps = std::max(footprint.busiest_ps, busy);
  }
  touched_.clear();
  return footprint;
}

std::vector<PortLoad> LinkMap::port_loads(std::span<const ConnectionLoad> loads,
                                          std::size_t phase) {
  for (const ConnectionLoad& load : loads) {
    const double data = wire_bytes_of(load, subnet_.config.transport);
    const double replies = reply_bytes_of(load, subnet_.config);
    follow(load.connection, Direction::data, epoch_of(phase), [&](const Path& path, double part) {
      for (const auto [port, share] : path.crossings) add(port, data * part * share, 0);
    });
    follow(load.connection, Direction::replies, epoch_of(phase),
           [&](const Path& path, double part) {
             for (const auto [port, share] : path.crossings) add(port, 0, replies * part * share);
           });
  }
  std::ranges::sort(touched_);
  std::vector<PortLoad> ports;
  ports.reserve(touched_.size());
  for (const LinkId port : touched_) {
    const auto [data, replies] = std::exchange(sums_[port], {});
    ports.push_back({port, data, replies});
  }
  touched_.clear();
  return ports;
}

}  // namespace fabricsim::sim
