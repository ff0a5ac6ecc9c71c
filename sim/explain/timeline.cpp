#include "sim/explain/timeline.h"

#include <algorithm>

#include "sim/explain/critical_path.h"

namespace fabricsim::sim {
namespace {

constexpr std::int64_t kUsualTransfers = 4096;
constexpr std::int64_t kLeastTransfersPerServer = 2;
constexpr std::int64_t kMostTransfersPerServer = 512;
constexpr std::size_t kMostHolds = 8192;

}  // namespace

Timeline::Timeline(Scene& scene) : scene_{scene} {
  std::vector<Trail>& trails = scene.endpoints.trails;
  for (Trail& trail : trails) {
    trail.room_for_arrivals = std::clamp(kUsualTransfers / std::ssize(trails),
                                         kLeastTransfersPerServer, kMostTransfersPerServer);
  }
}

void Timeline::take_arrivals() {
  Endpoints& endpoints = scene_.endpoints;
  for (Trail& trail : endpoints.trails) {
    for (const Mark& arrival : std::exchange(trail.arrivals, {})) {
      const ConnectionState& state = endpoints.connections[arrival.subject];
      const ConnectionPlan& route = endpoints.plan.connections[arrival.subject];
      // A connection's only message needs no search, and a flow can outlast the trail.
      const Footprint* const start =
          state.messages_posted > 1 ? find_start(endpoints, arrival) : nullptr;
      if (start == nullptr && state.messages_posted > 1) continue;
      transfers.push_back(
          {.job = state.job,
           .source = route.source,
           .destination = route.destination,
           .size = start != nullptr ? Bytes{start->amount} : state.posted + state.flags,
           .start = start != nullptr ? start->start.at : state.start,
           .finish = arrival.at});
    }
  }
}

void Timeline::add(std::vector<Incident> incidents) {
  if (holds.size() < kMostHolds) {
    std::ranges::stable_sort(incidents, {}, &Incident::at);
  } else if (open_holds_.empty()) {
    return;
  }
  for (const auto& [at, kind, port, node] : incidents) {
    const PortIndex held = scene_.layout.opposite(scene_.layout.index_of({node, port}));
    if (kind == Incident::Kind::resume) {
      if (const auto open = open_holds_.extract(held)) holds[open.mapped()].finish = at;
    } else if (kind == Incident::Kind::pause && holds.size() < kMostHolds &&
               open_holds_.try_emplace(held, holds.size()).second) {
      holds.push_back({.port = held, .start = at});
    }
  }
}

}  // namespace fabricsim::sim
