// When each transfer of a network ran, and what each step waited for.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "scenarios/sampling/operations.h"
#include "sim/api/results.h"
#include "sim/sampling/link_sharing.h"

namespace fabricsim::scenarios::sampling {

// What a transfer met, as far as that decides which samples can stand for it.
struct Situation {
  std::uint8_t phase = 0;
  sim::Crowding crowding = sim::Crowding::none;
  bool is_skewed = false;  // Its ranks called it at very different times.

  auto operator<=>(const Situation&) const = default;
};

// The last thing that had to end before something could begin.
struct Release {
  enum class Kind : std::uint8_t { nothing, transfer, overrun };

  std::uint32_t index = 0;  // Into Timeline::transfers or Timeline::overruns.
  Kind kind = Kind::nothing;
};

// One transfer, or the part of it that ran in one phase.
struct Transfer {
  Time start;   // When the last of its ranks had called it.
  Time finish;  // When the last was done.
  OperationId operation = 0;
  std::uint32_t occurrence = 0;  // How many transfers of its operation came before it.
  Release released_by{};
  // An index into Timeline::leads, or kNoLeads if its ranks called it together.
  std::uint32_t first_lead = kNoLeads;
  float work = 1;          // Its share of the whole transfer.
  float crowded_work = 0;  // The part of `work` that had the crowding of its situation.
  Situation situation{};
  bool ends_transfer = true;

  static constexpr std::uint32_t kNoLeads = ~std::uint32_t{0};

  [[nodiscard]] Time length() const { return finish - start; }
};

// The part of a compute by which a GPU took longer than usual.
struct Overrun {
  Time start;
  Time finish;
  sim::GpuId gpu = 0;
  Release released_by{};
};

// A stretch of a critical path.
struct Leg {
  Release what;
  Time start;
  Time finish;
};

// The critical path of one step. Independent flows have one for all: the last flow of each round.
struct StepPath {
  std::uint32_t step = 0;
  Time length;  // For independent flows, the sum over their rounds.
  std::int64_t rounds = 1;
  std::vector<Leg> legs{};  // In order of time.
};

struct Timeline {
  struct Job {
    std::vector<sim::StepRecord> steps;  // Their `job` is not set.
    std::vector<StepPath> paths;         // That of an unfinished step leads to its latest transfer.
    sim::JobTotals totals;
    bool is_finished = false;

    // Returns the picoseconds of all its paths, and at least one.
    [[nodiscard]] double length_ps() const {
      double sum = 1;
      for (const StepPath& path : paths) sum += path.length.real();
      return sum;
    }
  };

  // Without those that stay within scale-up domains and met no crowd. They are nearly in order of
  // their starts.
  std::vector<Transfer> transfers;
  // For each rank of a transfer, by how many picoseconds it called before the last one did.
  std::vector<float> leads;
  std::vector<Overrun> overruns;
  std::vector<Job> jobs;
  std::vector<double> done;  // By operation: how many of its transfers have run, with parts of one.
  Time end;
  bool is_cut_short = false;  // By a time limit or an interrupt.
};

// Returns the least memory that the timeline of a whole run takes.
double timeline_bytes(const Operations& operations);
// Returns the legs that led to `last`, and that lie within the step.
std::vector<Leg> trace_back(const Timeline& timeline, Release last, const sim::StepTimes& step);
// Returns the one path of a job of flows.
StepPath path_of_flows(const Timeline& timeline, const Operations& operations, std::uint32_t job);

}  // namespace fabricsim::scenarios::sampling
