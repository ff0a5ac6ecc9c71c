// The state of one network's connections and GPUs, in arrays by id. Each field is
// written by one server only, so servers still share nothing.
#pragma once

#include <span>
#include <vector>

#include "sim/api/config.h"
#include "sim/api/job.h"
#include "sim/api/subnet.h"
#include "sim/base/ring_queue.h"
#include "sim/engine/event.h"
#include "sim/model/host/scale_up.h"
#include "sim/model/trail.h"

namespace fabricsim::sim {

struct ConnectionState {
  std::uint32_t job = 0;
  Connection::Medium medium = Connection::Medium::network;
  bool reports_acknowledged = false;
  // Written at the source.
  bool copying = false;
  Time start = kNotReached;
  Bytes posted;
  Bytes flags;
  std::int64_t messages_posted = 0;
  RingQueue<Bytes> waiting_for_scale_up;
  std::uint32_t clear_to_sends_heard = 0;
  std::uint32_t acks_heard = 0;
  // Written at the relay.
  std::int64_t messages_forwarded = 0;
  std::int64_t messages_acknowledged = 0;
  // Written at the destination.
  std::int64_t messages_received = 0;
  Time last_received;
  std::uint32_t clear_to_sends_sent = 0;

  [[nodiscard]] bool reduces_in_switch() const {
    return medium >= Connection::Medium::through_switch;
  }
};

struct JobEntry {
  Job* job = nullptr;
  ConnectionId first_connection = 0;
  std::vector<Mark> step_ends{};  // What released each, until it is traced.
};

struct Endpoints {
  Endpoints(const Subnet& subnet, UnitId first);

  [[nodiscard]] UnitId unit_of(NicId gpu) const { return first_unit + network.nics[gpu].server; }

  const Network& network;
  const ModelConfig& config;
  const TrafficPlan& plan;
  UnitId first_unit;
  std::vector<JobEntry> jobs;
  std::vector<ConnectionState> connections;
  std::vector<ScaleUpPort> gpus;
  std::vector<Trail> trails;  // By server. Empty unless the run is to be explained.
};

}  // namespace fabricsim::sim
