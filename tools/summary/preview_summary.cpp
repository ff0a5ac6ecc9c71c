#include "tools/summary/preview_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/base/format.h"
#include "tools/summary/group_summary.h"
#include "tools/summary/hardware_json.h"
#include "tools/summary/job_summary.h"
#include "tools/summary/run_summary.h"
#include "tools/summary/training_summary.h"
#include "tools/terminal/number_ranges.h"
#include "tools/terminal/text_table.h"

namespace fabricsim::tools {
namespace {

std::string counts_text(const traffic::Trace::Counts& counts) {
  std::string text = fmt::format("{} of {:.0f} B ({})", counted(counts.operations, "operation"),
                                 counts.bytes, readable_bytes(counts.bytes));
  if (counts.compute_ps > 0) {
    text += fmt::format(", and {:.0f} ns of compute", counts.compute_ps / 1000);
  }
  return text;
}

// Formats server numbers as ranges, such as "0-15, 18-33".
std::string ranges_text(std::span<const sim::NodeId> servers) {
  constexpr std::size_t kMaxShown = 64;
  std::vector<std::string> ranges;
  while (!servers.empty() && ranges.size() < kMaxShown) {
    ranges.push_back(take_number_range(servers));
  }
  if (!servers.empty()) {
    ranges.push_back(fmt::format("and {} more; --json lists all", servers.size()));
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

}  // namespace

std::string rough_duration(double seconds) {
  if (seconds < 1) return "under a second";
  for (const auto& [unit, length] : {std::pair{"day", 86'400}, {"hour", 3600}, {"minute", 60}}) {
    if (seconds >= 2 * length) {
      return "about " + counted(std::llround(std::min(seconds / length, 1e15)), unit);
    }
  }
  return "about " + counted(std::llround(seconds), "second");
}

bool is_long(double seconds) { return seconds > 600; }

std::string times_of_modes(const scenarios::ModeTimes& times) {
  return fmt::format("On one core, `mode: exact` takes {}, and `mode: sampled` {}",
                     rough_duration(times.exact), rough_duration(times.sampled));
}

void warn_of_exact_run(const std::string& reason, double seconds) {
  spdlog::warn("every packet will be simulated, because {}; that takes {}", reason,
               rough_duration(seconds));
}

std::string rough_memory(double bytes) {
  constexpr double kStep = 10 * 0x1p20;
  return readable_bytes(std::ceil(bytes / kStep) * kStep);
}

std::string preview_text(const scenarios::Scenario& scenario, const scenarios::Preview& preview) {
  std::string text;
  for (std::size_t i = 0; i < preview.jobs.size(); ++i) {
    const scenarios::JobOutcome& job = preview.jobs[i];
    std::vector<std::pair<std::string, std::string>> lines{{"servers", ranges_text(job.servers)}};
    if (const auto& trace = scenario.jobs[i].trace) {
      std::vector<std::string> details;
      details.reserve(trace->counts.details.size());
      for (const auto& [name, count] : trace->counts.details) {
        details.push_back(fmt::format("{} {}", name, count));
      }
      lines.emplace_back("read", counts_text(trace->counts));
      if (!details.empty()) lines.emplace_back("", fmt::format("{}", fmt::join(details, ", ")));
    }
    if (job.training) lines.emplace_back("model", model_text(*job.training));
    std::ranges::move(kind_lines(job), std::back_inserter(lines));
    lines.emplace_back("traffic",
                       fmt::format("{} through NICs and {} within scale-up domains, in each of {}",
                                   readable_bytes(job.volume.through_nics),
                                   readable_bytes(job.volume.through_scale_up),
                                   counted(scenario.jobs[i].pace.steps, "step")));
    text += job_heading(job) + '\n' + labelled(lines) + groups_text(preview.groups[i]) + '\n';
  }
  if (!scenario.flows.empty()) text += fmt::format("Flows: {}\n\n", scenario.flows.size());
  text += fmt::format("Fabric as cabled: {}\n\n", fabric_line(preview.hardware));
  return text + fmt::format(
                    "Nothing was simulated. The run has about {:.2g} data-packet hops, and takes "
                    "{} and about {}.\n{}",
                    preview.data_packet_hops, rough_duration(preview.cpu_seconds),
                    rough_memory(preview.memory_bytes),
                    is_long(preview.modes.exact) || scenario.run.mode == scenarios::Mode::sampled
                        ? times_of_modes(preview.modes) + ".\n"
                        : "");
}

nlohmann::ordered_json preview_json(const scenarios::Scenario& scenario,
                                    const scenarios::Preview& preview) {
  nlohmann::ordered_json jobs = nlohmann::ordered_json::array();
  for (std::size_t i = 0; i < preview.jobs.size(); ++i) {
    const scenarios::JobOutcome& job = preview.jobs[i];
    jobs.push_back({{"name", job.name},
                    {"groups", job.groups},
                    {"ranks", job.ranks},
                    {"servers", job.servers},
                    {"steps", scenario.jobs[i].pace.steps},
                    {"nic_bytes", integer_json(job.volume.through_nics)},
                    {"scale_up_bytes", integer_json(job.volume.through_scale_up)},
                    {"group_kinds", kinds_json(job)},
                    {"nccl_groups", groups_json(preview.groups[i])}});
    if (job.training) jobs.back().update(model_json(*job.training));
    if (job.collective && !preview.groups[i].empty()) {
      nlohmann::ordered_json& json = jobs.back();
      const nlohmann::ordered_json call = json["nccl_groups"][0]["calls"][0];
      for (const char* key : {"algorithm", "protocol", "channels", "queue_pairs"}) {
        json[key] = call[key];
      }
    }
    const auto& trace = scenario.jobs[i].trace;
    if (!trace) continue;
    nlohmann::ordered_json& read = jobs.back()["read"];
    read = {{"operations", trace->counts.operations},
            {"bytes", integer_json(trace->counts.bytes)},
            {"compute_ps", integer_json(trace->counts.compute_ps)},
            {"complete", trace->incomplete.empty()}};
    for (const auto& [name, count] : trace->counts.details) read[name] = count;
  }
  nlohmann::ordered_json json{{"jobs", jobs},
                              {"flows", scenario.flows.size()},
                              {"estimated_hops", integer_json(preview.data_packet_hops)},
                              {"mode", name_of(scenario.run.mode)},
                              {"estimated_seconds", preview.cpu_seconds},
                              {"estimated_exact_seconds", preview.modes.exact},
                              {"estimated_sampled_seconds", preview.modes.sampled},
                              {"estimated_memory_bytes", integer_json(preview.memory_bytes)}};
  add_cabled_ratios(preview.hardware, json);
  return json;
}

}  // namespace fabricsim::tools
