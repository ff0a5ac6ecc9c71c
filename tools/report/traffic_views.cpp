// Builds the views of step times and flow times.
#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tools/report/views.h"
#include "tools/store/findings_tables.h"
#include "tools/store/result_file.h"
#include "tools/store/table_reader.h"
#include "tools/summary/json_values.h"

namespace fabricsim::tools {
namespace {

constexpr std::size_t kMaxJobsDrawn = 16;
constexpr std::size_t kMaxStepBars = 400;

// If there are too many steps, a bar shows the slowest of several, so that no outlier is lost.
View step_bars(const JobMetrics& job) {
  const std::size_t steps = job.step_ps.size();
  const std::size_t steps_per_bar = (steps + kMaxStepBars - 1) / kMaxStepBars;
  View bars = View::array();
  for (std::size_t first = 0; first < steps; first += steps_per_bar) {
    const auto times =
        std::span{job.step_ps}.subspan(first, std::min(steps_per_bar, steps - first));
    const std::size_t slowest = first + (std::ranges::max_element(times) - times.begin());
    bars.push_back({{"first", first},
                    {"steps", times.size()},
                    {"step", slowest},
                    {"step_ps", job.step_ps[slowest]},
                    {"collective_ps", job.collective_ps[slowest]}});
  }
  return bars;
}

// Returns points of the CDF, each a time and the number of samples that took no longer. The tail
// gets extra points, since evenly spaced quantiles would skip it.
View distribution_of(std::vector<std::int64_t> times) {
  constexpr std::size_t kQuantiles = 200;
  std::ranges::sort(times);
  std::set<std::int64_t> marks{times.front()};
  for (std::size_t step = 1; step <= kQuantiles; ++step) {
    marks.insert(times[(((times.size() * step) + kQuantiles - 1) / kQuantiles) - 1]);
  }
  for (std::size_t slower = 1; slower < times.size() / kQuantiles; slower *= 2) {
    marks.insert(times[times.size() - 1 - slower]);
  }
  View pairs = View::array();
  for (const std::int64_t mark : marks) {
    pairs.push_back({mark, std::ranges::upper_bound(times, mark) - times.begin()});
  }
  return pairs;
}

View durations_in(TableReader table) {
  const Texts jobs = table.texts("job");
  const Numbers starts = table.numbers("start_ps");
  const Numbers finishes = table.numbers("finish_ps");
  std::vector<std::string_view> names;
  std::map<std::string_view, Numbers> times_of;
  std::size_t unfinished = 0;
  for (std::size_t row = 0; row < jobs.size(); ++row) {
    if (starts[row] < 0 || finishes[row] < starts[row]) {
      ++unfinished;
      continue;
    }
    Numbers& times = times_of[jobs[row]];
    if (times.empty()) names.emplace_back(jobs[row]);
    times.push_back(finishes[row] - starts[row]);
  }
  View drawn = View::array();
  for (const std::string_view name :
       std::span{names}.first(std::min(names.size(), kMaxJobsDrawn))) {
    const Numbers& times = times_of[name];
    drawn.push_back({{"job", name},
                     {"count", times.size()},
                     {"spread_ps", as_json(time_stats_of_picoseconds(times))},
                     {"curve", distribution_of(times)}});
  }
  return {
      {"unfinished", unfinished}, {"jobs_left_out", names.size() - drawn.size()}, {"jobs", drawn}};
}

}  // namespace

View steps_view(const RunMetrics& run) {
  View drawn = View::array();
  std::size_t left_out = 0;
  for (const JobMetrics& job : run.jobs) {
    if (job.name.empty() || job.step_ps.empty()) continue;
    if (drawn.size() == kMaxJobsDrawn) {
      ++left_out;
      continue;
    }
    drawn.push_back({{"job", job.name},
                     {"steps", job.step_ps.size()},
                     {"ideal_ps", job.ideal_ps < 0 ? View{} : View(job.ideal_ps)},
                     {"step_ps", as_json(time_stats_of_picoseconds(job.step_ps))},
                     {"collective_ps", as_json(time_stats_of_picoseconds(job.collective_ps))},
                     {"bars", step_bars(job)}});
  }
  return {{"jobs_left_out", left_out}, {"jobs", drawn}};
}

View durations_view(const std::filesystem::path& path, const std::string& table) {
  View view;
  read_result_file(path, [&](const hdf5::Handle& file) {
    if (!hdf5::has_member(file, table)) return;
    view = durations_in({file, table});
    view["share"] = or_null(sampled_share(file, table));
  });
  return view;
}

}  // namespace fabricsim::tools
