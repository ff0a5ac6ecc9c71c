#include "tools/report/reproduction.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <set>

#include "scenarios/schema/identity.h"
#include "scenarios/schema/sweep_plan.h"
#include "sim/base/input_error.h"
#include "tools/store/input_tables.h"
#include "tools/terminal/shell_words.h"

namespace fabricsim::tools {
namespace {

constexpr std::size_t kMaxFilesListed = 200;
constexpr std::size_t kMaxKeysListed = 32;
constexpr std::size_t kMaxPointsVerified = 2000;

scenarios::Value document_of(const RunMetrics& run) {
  return parse_yaml(read_stored_scenario(run.path).yaml,
                    scenarios::Origin::of(run.path, scenarios::kFileLayer));
}

// Returns a --vary argument, KEY=A,B, for each varied key.
std::vector<std::string> vary_arguments(const Study& study) {
  std::vector<std::string> axes;
  for (std::size_t key = 0; key < study.keys.size(); ++key) {
    std::vector<std::string> values;
    for (const Point& point : study.points) {
      if (std::ranges::count(values, point.values[key]) == 0) values.push_back(point.values[key]);
    }
    axes.push_back(study.keys[key] + "=" + boost::join(values, ","));
  }
  return axes;
}

// Returns whether the study has every combination of its values, and varies no profile or file.
bool is_plain_grid(const Study& study, std::span<const scenarios::Override> vary) {
  std::size_t points = 1;
  for (const auto& [key, values] : vary) {
    scenarios::Value last_part;
    last_part.key = key.substr(key.rfind('.') + 1);
    if (last_part.key == "profile" || key == "input_hash" ||
        text_kind_of(last_part) == scenarios::TextKind::path) {
      return false;
    }
    points = std::min(points * values.children.size(), study.points.size() + 1);
  }
  const std::vector<RunMetrics>& first = study.points.front().runs;
  return points == study.points.size() &&
         first.back().seed + 1 == first.front().seed + first.size() &&
         std::ranges::all_of(study.points, [&](const Point& point) {
           return std::ranges::equal(point.runs, first, {}, &RunMetrics::seed, &RunMetrics::seed);
         });
}

// Returns whether a sweep of the first run's scenario over `axes` gives exactly the study's runs.
// It does not if keys varied together, or if a profile varied, since a stored scenario has its
// profiles expanded.
bool sweep_reproduces(const Study& study, const std::vector<std::string>& axes) {
  try {
    std::vector<scenarios::Override> vary(axes.size());
    std::ranges::transform(axes, vary.begin(), scenarios::parse_vary_option);
    const std::vector<RunMetrics>& first_runs = study.points.front().runs;
    // Its inputs need not be at hand, so a scenario that has some cannot be read to make sure.
    if (!read_inputs(first_runs.front().path).empty()) return is_plain_grid(study, vary);
    const scenarios::SweepPlan plan{document_of(first_runs.front()), vary, first_runs.size()};
    if (plan.points() != study.points.size()) return false;
    const auto identity = [](const scenarios::Scenario& scenario) {
      return identity_of(scenario, hash_of_inputs(scenario));
    };
    for (std::size_t point = 0; point < plan.points(); ++point) {
      const std::vector<RunMetrics>& runs = study.points[point].runs;
      const scenarios::Scenario planned = plan.scenario(point, 0);
      if (runs.size() != plan.seeds() || runs.front().seed != planned.run.seed ||
          runs.back().seed != planned.run.seed + plan.seeds() - 1 ||
          identity(planned) != identity(read_scenario(document_of(runs.front())))) {
        return false;
      }
    }
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// Returns each stored run's path for a shell, or a glob for each folder if there are too many runs.
std::vector<std::string> run_file_arguments(const Study& study) {
  std::vector<std::string> files;
  std::set<std::string> patterns;
  for (const Point& point : study.points) {
    for (const RunMetrics& run : point.runs) {
      if (run.file.empty()) continue;
      // The page says nothing of its author's folders.
      const std::filesystem::path path =
          run.path.is_absolute() ? run.path.parent_path().filename() / run.file : run.path;
      files.push_back(shell_word(path));
      patterns.insert(shell_word(path.parent_path() / "./") +
                      (run.file.starts_with("run-") ? "run-*.h5" : "*.h5"));
    }
  }
  if (files.size() > kMaxFilesListed) files.assign(patterns.begin(), patterns.end());
  return files;
}

}  // namespace

StudyCommands commands_for_study(const Study& study, std::span<const std::string> options) {
  std::string report = "fabricsim report again -o again.html";
  for (const std::string& option : options) report += " " + shell_word(option);
  if (study.points.size() <= kMaxPointsVerified && study.keys.size() <= kMaxKeysListed) {
    const std::vector<std::string> axes = vary_arguments(study);
    if (sweep_reproduces(study, axes)) {
      const std::vector<RunMetrics>& runs = study.points.front().runs;
      std::string sweep =
          fmt::format("fabricsim sweep scenario.yaml -o again --seeds {}", runs.size());
      for (const std::string& axis : axes) sweep += " \\\n  --vary " + shell_word(axis);
      return {.text = fmt::format("{}\n{}\n", sweep, report)};
    }
  }
  return {.text = fmt::format("mkdir again; n=1000000\nfor run in {}; do\n  fabricsim run \"$run\" "
                              "-o \"again/$((n += 1)).h5\"\ndone\n{}\n",
                              fmt::join(run_file_arguments(study), " \\\n  "), report),
          .needs_results = true};
}

}  // namespace fabricsim::tools
