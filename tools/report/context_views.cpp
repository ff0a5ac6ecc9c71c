// Builds what helps to read the figures: what was simulated, and when things happened.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "sim/base/format.h"
#include "tools/report/views.h"
#include "tools/store/result_file.h"
#include "tools/store/table_reader.h"
#include "tools/summary/explain/projection.h"

namespace fabricsim::tools {
namespace {

constexpr std::size_t kMaxMomentsOfKind = 40;
constexpr std::size_t kMaxJobsNamed = 3;

void add_changes(const StoredPorts& ports, View& moments) {
  // All ports that change at one time, and to the same side, are one moment.
  std::map<std::pair<Time, bool>, std::vector<const scenarios::LinkChange*>> together;
  for (const scenarios::LinkChange& change : ports.changes) {
    together[{change.at, fault_of(ports, change).empty()}].push_back(&change);
  }
  for (const auto& [key, changes] : together) {
    if (moments.size() == kMaxMomentsOfKind) return;
    const auto [at, is_repair] = key;
    const std::string more =
        changes.size() > 1 ? " and " + counted(std::ssize(changes) - 1, "other port") : "";
    moments.push_back(
        {{"kind", is_repair ? "repair" : "failure"},
         {"at_ps", at.count()},
         {"text", fmt::format("{}{}: {}", ports.name_of(changes.front()->port), more,
                              is_repair ? "repaired" : fault_of(ports, *changes.front()))}});
  }
}

}  // namespace

View moments_view(const std::filesystem::path& path, const StoredPorts& ports) {
  View moments = View::array();
  add_changes(ports, moments);
  StepSpans spans;
  read_result_file(path, [&](const hdf5::Handle& file) { spans = read_step_spans(file); });
  if (spans.empty()) return moments;
  const auto& [job, steps] =
      *std::ranges::max_element(spans, {}, [](const auto& each) { return each.second.size(); });
  const std::size_t stride = (steps.size() + kMaxMomentsOfKind - 1) / kMaxMomentsOfKind;
  for (std::size_t step = stride; step < steps.size(); step += stride) {
    moments.push_back({{"kind", "step"},
                       {"at_ps", steps[step].from.count()},
                       {"text", fmt::format("Step {} of job {} begins", step, job)}});
  }
  return moments;
}

std::string describe_setup(const std::filesystem::path& path,
                           std::span<const std::string> varied_keys) {
  const scenarios::Value scenario = parse_yaml(read_stored_scenario(path).yaml,
                                               scenarios::Origin::of(path, scenarios::kFileLayer));
  std::vector<std::string> traffic;
  read_result_file(path, [&](const hdf5::Handle& file) {
    TableReader table{file, "jobs"};
    const Texts whats = table.texts("what");
    const Numbers groups = table.numbers("groups");
    const Numbers ranks = table.numbers("ranks");
    for (std::size_t job = 0; job < std::min(whats.size(), kMaxJobsNamed); ++job) {
      traffic.push_back(fmt::format("{} on {}{}", whats[job],
                                    groups[job] > 1 ? counted(groups[job], "group") + " of " : "",
                                    counted(ranks[job], "GPU")));
    }
    if (whats.size() > kMaxJobsNamed) {
      traffic.push_back(
          counted(static_cast<std::int64_t>(whats.size() - kMaxJobsNamed), "more job"));
    }
  });
  if (const scenarios::Value* const flows = scenario.find("flows");
      flows != nullptr && !flows->children.empty()) {
    traffic.push_back(counted(std::ssize(flows->children), "flow"));
  }
  std::vector<std::string> settings;
  for (const std::string key :
       {"profile", "fabric.file", "fabric.wiring", "fabric.servers", "fabric.gpus_per_server",
        "fabric.planes", "fabric.oversubscription", "fabric.link.rate", "routing",
        "switch.flow_control", "transport.congestion_control"}) {
    const scenarios::Value* const value = scenario.find(key);
    const bool is_moot = key.starts_with("fabric.") && key != "fabric.file" &&
                         scenario.find("fabric.file") != nullptr;
    if (value == nullptr || is_moot || std::ranges::count(varied_keys, key) > 0 ||
        (key == "fabric.planes" && value->text == "1")) {
      continue;
    }
    settings.push_back(fmt::format("{} {}", key.substr(key.find('.') + 1), to_inline_yaml(*value)));
  }
  return fmt::format("{}{}; with {}.",
                     varied_keys.empty() ? "Simulated: " : "Simulated, at the first point: ",
                     fmt::join(traffic, "; "), fmt::join(settings, ", "));
}

}  // namespace fabricsim::tools
