// What a load balancer is asked, and what it must answer.
#pragma once

#include <concepts>
#include <span>

#include "sim/model/catalogue.h"
#include "sim/model/switch/router.h"

namespace fabricsim::sim {

struct RouteQuery {
  Time now;
  const Packet& packet;
  // The ports that lead equally near the destination, in ascending order. There is at least one.
  std::span<const PortId> ports;
  const Router& router;
};

// One instance serves one switch. It draws only from the random stream that it is given.
template <class T>
concept Balancer = NamedScheme<T, Reordering> &&
                   std::constructible_from<T, const typename T::Settings&, RandomStream> &&
                   requires(T& balancer, const RouteQuery& query, Time (&backlog)(PortId)) {
                     // Called for each data packet that is not at its last switch, and for replies
                     // too if the balancer never reorders. backlog(port) is the time that the port
                     // needs to send all that it holds, or kEndOfTime if its link is down. Returns
                     // one of query.ports.
                     { balancer.choose(query, backlog) } -> std::same_as<PortId>;
                   };

}  // namespace fabricsim::sim
