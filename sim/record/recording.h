// All that is known of one network for explaining its steps. sim/explain/ reads nothing else.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/record/impairments.h"
#include "sim/record/job_record.h"
#include "sim/record/paths.h"
#include "sim/record/port_history.h"
#include "sim/record/trace.h"

namespace fabricsim::sim {

// Its members point to each other, so it cannot move.
struct Recording {
  // `network` and `records` must outlive it.
  Recording(const Subnet& network, JobRecords& records, std::uint64_t seed, ShareOut share_out)
      : subnet{network},
        jobs{records.jobs},
        trace{network},
        layout{network.network},
        paths{network, layout, seed},
        impairments{network.faults, layout},
        history{layout.port_count(), std::move(share_out)} {}
  Recording(const Recording&) = delete;

  [[nodiscard]] std::uint32_t job_of(ConnectionId id) const { return trace.connections[id].job; }
  [[nodiscard]] const Connection& connection(ConnectionId id) const {
    const JobRecord& record = jobs[job_of(id)];
    return record.job->connections()[id - record.first_connection];
  }
  [[nodiscard]] Span active_span(ConnectionId id) const {
    return trace.connections[id].active_span();
  }

  // Returns for how long the port was sending within the span.
  [[nodiscard]] double busy_ps(PortIndex port, const PortUse& use, Span span) const {
    return std::min(span.length(),
                    picoseconds_for(use.bytes, impairments.of(port, span).mean_bits_per_second));
  }

  // Returns the bytes and the timeouts of all of the cut's ports together.
  [[nodiscard]] PortUse use_of(const Cut& cut, Span span) const {
    PortUse sum;
    for (const PortIndex port : cut.ports) {
      const PortUse use = history.use_of(port, span);
      sum.bytes += use.bytes;
      sum.resent += use.resent;
      sum.discarded += use.discarded;
      sum.timed_out_ps += use.timed_out_ps;
    }
    return sum;
  }

  const Subnet& subnet;
  std::vector<JobRecord>& jobs;
  Trace trace;
  Layout layout;
  Paths paths;
  Impairments impairments;
  PortHistory history;
};

}  // namespace fabricsim::sim
