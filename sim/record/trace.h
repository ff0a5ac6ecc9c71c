// A plain trace of what waited for what in one network, merged from its servers' logs.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "sim/api/snapshots.h"
#include "sim/api/subnet.h"
#include "sim/record/track.h"

namespace fabricsim::sim {

struct Trace {
  // The use of a connection so far. It is kept only if the connection's medium is the network.
  struct ConnectionUse {
    std::uint32_t job = 0;
    bool is_network = false;
    std::int64_t under_way = 0;  // Messages that have been sent and have not arrived.
    Bytes posted{};              // With NCCL's flags.
    Time start = kNotReached;
    Time last_received{};

    // Returns the span from its first message to its last, or to the end of time if one is under
    // way. The span is empty if it has sent nothing.
    [[nodiscard]] Span active_span() const {
      if (start == kNotReached) return {};
      return {start, under_way > 0 ? kEndOfTime : last_received};
    }
  };

  explicit Trace(const Subnet& subnet) : actions(subnet.network.server_count) {
    connections.reserve(subnet.plan.connections.size());
    for (std::uint32_t job = 0; job < subnet.jobs.size(); ++job) {
      for (const Connection& connection : subnet.jobs[job]->connections()) {
        connections.push_back(
            {.job = job, .is_network = connection.medium == Connection::Medium::network});
      }
    }
  }

  void add(NodeId server, const ServerLog& log) {
    actions[server].insert(actions[server].end(), log.actions.begin(), log.actions.end());
    for (const Action& action : log.actions) {
      if (action.start.kind != WaitKind::data) continue;
      ConnectionUse& use = connections[action.start.subject];
      if (!use.is_network) continue;
      if (use.start == kNotReached) use.start = action.start.at;
      use.posted += Bytes{action.amount};
      ++use.under_way;
    }
    for (const Mark& arrival : log.arrivals) {
      --connections[arrival.subject].under_way;
      connections[arrival.subject].last_received = arrival.at;
    }
  }

  // By server, in order of time. The explainer removes those that it no longer needs.
  std::vector<std::deque<Action>> actions;
  std::vector<ConnectionUse> connections;
};

}  // namespace fabricsim::sim
