#include <fmt/format.h>

#include <algorithm>

#include "scenarios/schema/keys.h"
#include "scenarios/schema/profiles.h"

namespace fabricsim::scenarios {
namespace {

constexpr std::string_view kIntroduction = R"(# Scenario reference

`fabricsim keys` prints this page from the tables that read scenarios. Edit those, not this file.
[Scenarios](../guide/scenarios.md) explains units and layers, and [Studies](../guide/studies.md) the keys under `sweep`.
)";

std::string default_cell(const KeyInfo& key) {
  if (key.fallback == kRequired) return "required";
  const std::string text = default_of(key);
  return text.empty() ? "" : fmt::format("`{}`", text);
}

std::string section(std::string_view title, std::string_view lead, std::span<const KeyInfo> keys) {
  std::string text = fmt::format(
      "\n## {}\n\n{}\n\n| key | default | value | meaning |\n|---|---|---|---|\n", title, lead);
  for (const KeyInfo& key : keys) {
    text += fmt::format(
        "| `{}` | {} | {} | {}{} |\n", key.path, default_cell(key), key.form, key.help,
        key.alternative.empty() ? "" : fmt::format(" Alternative: `{}`.", key.alternative));
  }
  return text;
}

// A key stands once, under the widest heading that has it.
std::string job_sections() {
  const auto shared = [](JobKind kind, JobKind other, bool wanted) {
    std::vector<KeyInfo> keys;
    for (const KeyInfo& key : job_keys(kind).keys()) {
      if ((std::ranges::count(job_keys(other).keys(), key.help, &KeyInfo::help) > 0) == wanted) {
        keys.push_back(key);
      }
    }
    return keys;
  };
  using enum JobKind;
  std::vector<KeyInfo> of_steps = shared(collective, model, true);
  const std::vector<KeyInfo> of_all = shared(collective, pattern, true);
  of_steps.erase(of_steps.begin(), of_steps.begin() + std::ssize(of_all));
  return section("Jobs",
                 "An item of `jobs` is a collective, unless it has `model`, `pattern` or `file`. "
                 "These keys are for all.",
                 of_all) +
         section("Jobs in steps", "For collectives, models, and traces other than lists of flows.",
                 of_steps) +
         section("Collective jobs", "See [Collectives](../model/collectives.md).",
                 shared(collective, model, false)) +
         section("Model jobs", "See [Training jobs](../guide/training.md).",
                 shared(model, collective, false)) +
         section("Pattern jobs", "See [Traffic](../guide/traffic.md).",
                 shared(pattern, collective, false)) +
         section("Trace jobs",
                 "For `chakra`, `goal`, `simai` and `msccl`: see [Traces](../guide/traces.md).",
                 shared(program_trace, model, false)) +
         section("Lists of flows",
                 "For `htsim` and `hpcc`, with `file` and `format` as above. An HPCC flow keeps "
                 "its own priority unless the job gives one.",
                 shared(flow_trace, program_trace, false));
}

}  // namespace

std::string default_of(const KeyInfo& key) {
  if (key.path == "profile")
    return fmt::format("[{}, {}]", kUsualNetworkProfile, kUsualServerProfile);
  static const Value base_profile = expand_profiles(choose_profiles({}, ""));
  if (const Value* from_profile = base_profile.find(key.path)) return from_profile->text;
  return std::string{key.fallback == kRequired ? kUnset : key.fallback};
}

std::string reference_page() {
  std::string page{kIntroduction};
  page += section("Run", "These stand at the top of the file.", run_keys().keys());
  page +=
      section("Network",
              "These stand at the top for the main network, and under `networks.NAME` for another.",
              network_keys().keys());
  page += job_sections();
  page += section("Flows", "Each item of `flows` is one RDMA write.", flow_keys().keys());
  page += section("Failures",
                  "Each item of `failures` has one target: see [Failures](../model/failures.md).",
                  failure_keys().keys());
  page += "\n## Profiles\n";
  for (const BuiltInFile& profile : built_in_profiles()) {
    page += fmt::format("\n### {}\n\n```yaml\n{}```\n", profile.name, profile.text);
  }
  return page;
}

}  // namespace fabricsim::scenarios
