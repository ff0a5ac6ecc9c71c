#include "sim/model/running_networks.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>
#include <vector>

namespace fabricsim::sim {

namespace {

// The options that a rank needs to build its units.
struct RunStart {
  std::uint64_t seed = 0;
  std::uint64_t variation = 0;
  bool explains = false;
  bool is_warm = false;  // If so, each network's restarts of congestion control follow.
};

Message start_message(const RunOptions& options) {
  Message message;
  put(message,
      RunStart{options.seed, options.variation, options.explains, !options.warm_states.empty()});
  for (const WarmState& state : options.warm_states) {
    std::vector<Time> restarts(state.controls.size());
    std::ranges::transform(state.controls, restarts.begin(), &WarmState::Control::restart_after);
    put_list(message, restarts);
  }
  return message;
}

// Returns the leader's options, and brings this rank's warm states up to date.
RunOptions read_start(const Message& message, std::span<WarmState> states) {
  MessageReader reader{message};
  const auto start = reader.get<RunStart>();
  RunOptions options;
  options.seed = start.seed;
  options.variation = start.variation;
  options.explains = start.explains;
  if (!start.is_warm) return options;
  options.warm_states = states;
  for (WarmState& state : states) {
    const std::span restarts = reader.list<Time>();
    for (std::size_t id = 0; id < restarts.size(); ++id) {
      state.controls.at(id).restart_after = restarts[id];
    }
  }
  return options;
}

}  // namespace

// Tests that force more threads than there are cores would lose their time to spinning.
RunningNetworks::RunningNetworks(std::span<const Subnet> subnets, const RunOptions& options)
    : team_{options.execution.forces_threads ? std::chrono::microseconds{}
                                             : ThreadTeam::kUsualPatience} {
  if (options.ranks != nullptr && options.ranks->leads()) {
    options.ranks->send_to_others(start_message(options));
  }
  std::vector<Lookahead> lookaheads(subnets.size());
  std::ranges::transform(subnets, lookaheads.begin(), lookahead_of);
  window_ = choose_window(lookaheads);
  for (std::size_t i = 0; i < subnets.size(); ++i) {
    const bool is_warm = !options.warm_states.empty() && !options.warm_states[i].controls.empty();
    networks_.emplace_back(subnets[i], i, options, is_warm ? &options.warm_states[i] : nullptr,
                           plan_windows(std::exchange(lookaheads[i], {}), window_), team_);
  }
}

void Follower::follow(std::span<const Subnet> subnets) {
  warm_states_.resize(subnets.size());
  RunOptions options = read_start(ranks_.receive(Ranks::kLeader), warm_states_);
  options.execution = execution_;
  options.ranks = &ranks_;
  RunningNetworks networks{subnets, options};
  while (true) {
    const Message message = ranks_.receive(Ranks::kLeader);
    const auto order = MessageReader{message}.get<Order>();
    if (order.kind == Order::Kind::end) return;
    networks.all()[order.network].obey(order, warm_states_[order.network]);
  }
}

}  // namespace fabricsim::sim
