// Builds the view of a training step.
#include <map>
#include <nlohmann/json.hpp>

#include "tools/report/views.h"
#include "tools/store/result_file.h"
#include "tools/store/table_reader.h"

namespace fabricsim::tools {
namespace {

constexpr std::size_t kMaxModelsDrawn = 8;
// Of a longer pipeline, stages are left out evenly.
constexpr std::size_t kMaxPassesDrawn = 6000;

void add_passes(const hdf5::Handle& file, View& job) {
  if (!hdf5::has_member(file, "pipeline")) return;
  TableReader table{file, "pipeline"};
  const Texts jobs = table.texts("job");
  const Numbers stages = table.numbers("stage");
  const Numbers microbatches = table.numbers("microbatch");
  const Numbers backward = table.numbers("backward");
  const Numbers starts = table.numbers("start_ps");
  const Numbers finishes = table.numbers("finish_ps");
  const auto name = job["job"].get<std::string>();
  const auto stride =
      static_cast<std::int64_t>(1 + (std::ranges::count(jobs, name) / (kMaxPassesDrawn + 1)));
  for (std::size_t row = 0; row < jobs.size(); ++row) {
    if (jobs[row] != name) continue;
    if (stages[row] % stride != 0 || job["passes"].size() == kMaxPassesDrawn) {
      job["has_all_passes"] = false;
      continue;
    }
    job["passes"].push_back(
        {stages[row], microbatches[row], backward[row], starts[row], finishes[row]});
  }
}

}  // namespace

View training_view(const std::filesystem::path& path) {
  View jobs = View::array();
  read_result_file(path, [&](const hdf5::Handle& file) {
    if (!hdf5::has_member(file, "step_parts")) return;
    TableReader table{file, "step_parts"};
    const Texts names = table.texts("job");
    const Texts parts = table.texts("part");
    const Numbers exposed = table.numbers("exposed_ps");
    const Numbers hidden = table.numbers("hidden_ps");
    for (std::size_t row = 0; row < names.size(); ++row) {
      if (row == 0 || names[row] != names[row - 1]) {
        if (jobs.size() == kMaxModelsDrawn) return;
        jobs.push_back({{"job", names[row]},
                        {"parts", View::array()},
                        {"passes", View::array()},
                        {"has_all_passes", true}});
        add_passes(file, jobs.back());
      }
      jobs.back()["parts"].push_back(
          {{"part", parts[row]}, {"exposed_ps", exposed[row]}, {"hidden_ps", hidden[row]}});
    }
  });
  return jobs;
}

}  // namespace fabricsim::tools
