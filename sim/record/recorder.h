// Watches a cluster between windows, and makes the run's tables.
#pragma once

#include <deque>
#include <vector>

#include "sim/api/simulate.h"
#include "sim/explain/explainer.h"
#include "sim/model/cluster.h"
#include "sim/record/peak_meter.h"
#include "sim/record/series_recorder.h"

namespace fabricsim::sim {

class Recorder {
 public:
  // Bins are a whole number of windows long, so that they end between windows.
  // All must outlive it.
  Recorder(std::span<const Subnet> subnets, Cluster& cluster, Time window,
           const RunOptions& options);

  // Every event before `now` has run, and none after it. Returns how far the run may go next.
  Time catch_up(Time now);

  [[nodiscard]] double progress() const;

  // `stop` is the time of the last event, or the time limit.
  Results finish(Time stop);

 private:
  void read_ports(Time now);
  void close_bin(Time now);
  void take_incidents();
  Findings explain(Time stop);
  void add_traffic(std::size_t part, Results& results) const;
  void add_ports(const Endpoints& part, Results& results) const;

  std::span<const Subnet> subnets_;
  Cluster& cluster_;
  SeriesRecorder series_;
  PeakMeter meter_;
  std::vector<Bytes> queue_peaks_;  // By port, within the open bin.
  std::vector<PortCounters> readings_;
  // Within catch_up(): a reading showed nothing new, and so the rest will not.
  bool is_still_ = false;
  std::vector<std::vector<StepRecord>> by_step_;  // By job, then step.
  TimelineSamples samples_;
  std::deque<Explainer> explainers_;  // By network, or none.
};

}  // namespace fabricsim::sim
