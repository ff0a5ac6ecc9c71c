// A run's messages and pauses, each with its start and finish, as samples of a bounded size.
#pragma once

#include <span>
#include <vector>

#include "sim/api/findings.h"
#include "sim/base/even_sample.h"
#include "sim/record/layout.h"
#include "sim/record/trace.h"

namespace fabricsim::sim {

// All networks of a run share these samples, so that each table holds the same share of each.
struct TimelineSamples {
  explicit TimelineSamples(std::size_t most_rows)
      : sends{most_rows}, arrivals{most_rows}, holds{most_rows} {}

  void move_to(Findings& findings);

  // The two ends of a message are joined after the run, by their draw. What has arrived is a part
  // of what was sent, so the arrival of each kept send is kept too.
  EvenSample<Findings::Transfer> sends;
  EvenSample<Time> arrivals;
  EvenSample<Findings::Hold> holds;
  std::int64_t transfers_in_run = 0;
  std::int64_t holds_in_run = 0;
};

// The numbers that a network's first job, port and connection have in the whole run.
struct FirstNumbers {
  std::uint32_t job = 0;
  std::uint32_t port = 0;
  std::uint32_t connection = 0;
};

// Offers one network's messages and pauses to the samples.
class Timeline {
 public:
  // All arguments but `first` must outlive it.
  Timeline(const Subnet& subnet, const Trace& trace, const Layout& layout, FirstNumbers first,
           TimelineSamples& samples);

  void add(const ServerLog& log);
  // The incidents of each switch must be in order of time.
  void add(std::span<const Incident> incidents);
  // After the run: adds the pauses that have not ended.
  void finish();

 private:
  [[nodiscard]] std::uint64_t draw_of(const Mark& end) const;
  void close_hold(PortIndex port, Time finish);

  const Subnet& subnet_;
  const Trace& trace_;
  const Layout& layout_;
  FirstNumbers first_;
  TimelineSamples& samples_;
  std::vector<Time> held_since_;  // By port, or kNotReached.
};

}  // namespace fabricsim::sim
