// What a run yields: totals and tables, free of any file format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/job.h"
#include "sim/network.h"
#include "sim/units.h"

namespace fabricsim::sim {

struct FlowRecord {
  std::uint32_t job = 0;
  NicId source = 0;
  NicId destination = 0;
  Bytes bytes;  // Payload handed to the connection.
  std::uint8_t switch_hops = 0;
  Time start = kNotReached;
  Time finish = kNotReached;  // The last ACK is back.
};

struct StepRecord {
  std::uint32_t job = 0;
  std::uint32_t step = 0;
  StepTimes times;
  std::int64_t pfc_pauses = 0;  // Sent by any switch of the job's network during the step.
};

struct PortCounters {
  Bytes tx_bytes;  // On the wire: headers, framing, ACKs and PAUSE frames too.
  std::int64_t pauses_sent = 0;
  Time paused;  // How long the peer held this port's sender.
  Bytes peak_queue;
  std::int64_t drops = 0;  // Packets that came in by this port and found no room.
};

struct PortRecord {
  std::uint32_t node = 0;  // Into Results::node_names, as is `peer`.
  PortId port = 0;
  std::uint32_t peer = 0;
  Rate rate;
  PortCounters counters;
};

// Each array holds bins times ports, a bin's ports together, in the order of Results::ports.
struct Series {
  Time bin_width;
  std::size_t bins = 0;
  std::vector<std::int64_t> tx_bytes;
  std::vector<std::int64_t> paused_ps;
  std::vector<std::int64_t> queue_bytes;
};

struct Totals {
  Bytes sent;  // Payload, as are `delivered` and `through_spines`.
  Bytes delivered;
  Bytes through_spines;
  std::int64_t data_packet_hops = 0;
  std::int64_t drops = 0;
  std::int64_t pfc_pauses = 0;
};

struct Results {
  // Why the traffic did not finish. Empty when it did.
  std::string failure;
  Time end;
  Totals totals;
  std::vector<std::string> job_names;
  std::vector<std::string> node_names;
  std::vector<FlowRecord> flows;
  std::vector<StepRecord> steps;
  std::vector<PortRecord> ports;
  Series series;

  [[nodiscard]] bool completed() const { return failure.empty(); }
};

// Sixteen hexadecimal digits that cover every simulated number but the series.
std::string digest(const Results& results);

}  // namespace fabricsim::sim
