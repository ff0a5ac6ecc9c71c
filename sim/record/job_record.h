// How far one job has come, as its servers' logs tell it.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sim/api/snapshots.h"
#include "sim/api/subnet.h"

namespace fabricsim::sim {

struct JobRecord {
  const Job* job = nullptr;
  ConnectionId first_connection = 0;
  std::size_t unfinished_parts = 0;
  Time last_finish = kNotReached;   // When the last of the finished parts did so.
  std::vector<StepRecord> steps{};  // The steps that have begun. Their `job` is not set.
  // What released the end of each step that is not yet explained.
  std::vector<Mark> step_ends{};

  [[nodiscard]] bool finished() const { return unfinished_parts == 0; }
};

class JobRecords {
 public:
  // `subnet` must outlive it.
  JobRecords(const Subnet& subnet, bool keeps_step_ends);

  void add(const ServerLog& log);
  // Counts pauses and drops in the steps during which they happened. All logs up to that time must
  // have been added.
  void count(std::span<const Incident> incidents);

  std::vector<JobRecord> jobs;

 private:
  bool keeps_step_ends_;
};

}  // namespace fabricsim::sim
