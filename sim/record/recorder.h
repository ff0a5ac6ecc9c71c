// Takes snapshots of a run's networks between windows, and makes the run's results from them.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "sim/model/running_network.h"
#include "sim/record/peak_meter.h"
#include "sim/record/recording.h"
#include "sim/record/series_recorder.h"
#include "sim/record/timeline.h"

namespace fabricsim::sim {

// What the recorder keeps of one network.
struct NetworkRecord {
  NetworkRecord(RunningNetwork& running, FirstNumbers numbers, const RunOptions& options,
                TimelineSamples& samples);

  RunningNetwork& network;
  FirstNumbers first;
  std::size_t port_count = 0;
  JobRecords jobs;
  // These two exist only in a run that is to be explained.
  std::unique_ptr<Recording> recording;
  std::unique_ptr<Timeline> timeline;
  // Recorder::finish() sets these two.
  std::vector<ConnectionProgress> connections;
  FinalState final_state;
};

class Recorder {
 public:
  // `networks` and `options` must outlive it. Bins are a whole number of windows long, so that they
  // end between windows.
  Recorder(std::deque<RunningNetwork>& networks, Time window, const RunOptions& options);

  [[nodiscard]] const std::deque<NetworkRecord>& networks() const { return networks_; }

  // After each stretch of windows: takes what the units have logged.
  void take_logs();
  // Reads the ports for each bin and interval that has ended. Every event before `now` has run, and
  // none after it. Returns whether there was any.
  bool read_ports_until(Time now);
  // Returns when the ports must next be read.
  [[nodiscard]] Time next_reading() const;

  // Returns the share of all jobs' bytes that has arrived.
  [[nodiscard]] double progress() const;

  // Makes the results, without the outcome and the findings. `stop` is the time of the last event,
  // or the time limit, and read_ports_until(stop) has been called. It frees the networks' units.
  Results finish(Time stop);
  // After finish(): adds the samples of messages and pauses.
  void move_samples_to(Findings& findings) { samples_.move_to(findings); }

 private:
  void read_ports(Time now);
  void close_bin(Time now);

  TimelineSamples samples_;
  std::deque<NetworkRecord> networks_;
  std::vector<PortCounters> readings_;  // The ports of each network in turn.
  std::vector<Bytes> queue_peaks_;      // By port, within the open bin.
  SeriesRecorder series_;
  PeakMeter meter_;
  ShareOut share_out_;
  // Within read_ports_until(): a reading has shown nothing new, and so no later one will.
  bool is_still_ = false;
};

}  // namespace fabricsim::sim
