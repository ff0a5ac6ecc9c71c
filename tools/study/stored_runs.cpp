#include "tools/study/stored_runs.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>
#include <set>

#include "scenarios/schema/identity.h"
#include "sim/base/input_error.h"
#include "tools/study/study_file.h"

namespace fabricsim::tools {
namespace {

struct Setting {
  std::string canonical;
  std::string as_given;
};
using Settings = std::map<std::string, Setting>;

// Adds each value under its dotted key, except the seed. A list of maps, such as `jobs`, is added
// item by item; any other list is one value.
void flatten(const scenarios::Value& value, const std::string& path, Settings& settings) {
  using Kind = scenarios::Value::Kind;
  const bool has_keys = value.kind == Kind::map ||
                        (!value.children.empty() && value.children.front().kind == Kind::map);
  if (!has_keys && path != "seed") {
    settings[path] = {canonical_text(value),
                      value.kind == Kind::scalar ? value.text : to_inline_yaml(value)};
  }
  for (std::size_t i = 0; has_keys && i < value.children.size(); ++i) {
    flatten(value.children[i],
            scenarios::join_path(
                path, value.kind == Kind::map ? value.children[i].key : std::to_string(i)),
            settings);
  }
}

std::vector<std::string> differing_keys(std::span<const Settings> all) {
  std::set<std::string> keys;
  for (const Settings& settings : all) {
    for (const auto& [one, other] :
         {std::pair{&settings, &all.front()}, std::pair{&all.front(), &settings}}) {
      for (const auto& [key, text] : *one) {
        if (!other->contains(key) || other->at(key).canonical != text.canonical) keys.insert(key);
      }
    }
  }
  return {keys.begin(), keys.end()};
}

// Groups runs with equal settings into points, in the order of each point's first file.
Study study_of_files(std::span<const std::filesystem::path> files) {
  std::vector<Settings> settings(files.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    const auto [yaml, input_hash] = read_stored_scenario(files[i]);
    flatten(parse_yaml(yaml, scenarios::Origin::of(files[i], scenarios::kFileLayer)), "",
            settings[i]);
    if (input_hash != 0) {
      settings[i]["input_hash"] = {std::to_string(input_hash),
                                   fmt::format("#{:08x}", input_hash >> 32)};
    }
  }
  Study study{.keys = differing_keys(settings), .points = {}};
  std::map<std::vector<std::string>, std::size_t> point_with;
  for (std::size_t i = 0; i < files.size(); ++i) {
    std::vector<std::string> canonical;
    std::vector<std::string> shown;
    for (const std::string& key : study.keys) {
      canonical.push_back(settings[i][key].canonical);
      shown.push_back(settings[i][key].as_given.empty() ? "-" : settings[i][key].as_given);
    }
    const auto [entry, is_new] = point_with.try_emplace(canonical, study.points.size());
    if (is_new) study.points.push_back({.values = shown, .runs = {}});
    std::vector<RunMetrics>& runs = study.points[entry->second].runs;
    RunMetrics run = read_run_metrics(files[i]);
    const auto same_seed = std::ranges::find(runs, run.seed, &RunMetrics::seed);
    if (same_seed == runs.end()) {
      runs.push_back(std::move(run));
    } else if (same_seed->digest != run.digest) {
      throw InputError{
          fmt::format("{}: has the scenario and the seed of {}, and another result; they come from "
                      "different programs or inputs, so leave one out",
                      files[i].string(), same_seed->file)};
    }
  }
  for (Point& point : study.points) std::ranges::sort(point.runs, {}, &RunMetrics::seed);
  return study;
}

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    if (entry.path().extension() == ".h5") files.push_back(entry.path());
  }
  if (files.empty()) throw InputError{folder.string() + ": has no result files"};
  std::ranges::sort(files);
  return files;
}

std::optional<std::filesystem::path> study_file_at(const std::filesystem::path& path) {
  if (!is_directory(path)) return is_study_file(path) ? std::optional{path} : std::nullopt;
  return exists(path / kStudyFile) ? std::optional{path / kStudyFile} : std::nullopt;
}

void warn_if_stale(const std::filesystem::path& study) {
  const std::filesystem::path folder = absolute(study).parent_path();
  const auto merged = last_write_time(study);
  std::error_code gone;
  for (const std::filesystem::path& place : {folder, folder / "slurm"}) {
    for (const auto& entry : std::filesystem::directory_iterator{place, gone}) {
      const bool counts = entry.path().extension() == ".job" ||
                          entry.path().filename().string().starts_with("run-");
      if (!counts || entry.last_write_time(gone) <= merged) continue;
      spdlog::warn(
          "{}: runs have been stored or submitted since it was merged, and are not in this "
          "comparison; sweep --merge takes them in",
          study.string());
      return;
    }
  }
}

}  // namespace

Study load_study(std::span<const std::string> paths) {
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path path : paths) {
    const std::optional<std::filesystem::path> merged = study_file_at(path);
    if (!merged) {
      std::ranges::copy(is_directory(path) ? files_in(path) : std::vector{path},
                        std::back_inserter(files));
      continue;
    }
    warn_if_stale(*merged);
    Study study = read_study(*merged);
    if (paths.size() == 1) return study;
    for (const Point& point : study.points) {
      for (const RunMetrics& run : point.runs) {
        if (run.file.empty()) {
          throw InputError{fmt::format("{}: a run of it has no result, so compare it by itself",
                                       merged->string())};
        }
        files.push_back(merged->parent_path() / run.file);
      }
    }
  }
  return study_of_files(files);
}

}  // namespace fabricsim::tools
