#include <fmt/format.h>

#include "scenarios/keys.h"
#include "scenarios/profiles.h"

namespace fabricsim::scenarios {
namespace {

constexpr std::string_view kIntroduction = R"(# Scenario reference

`fabricsim keys` prints this page from the tables that read scenarios. Edit those, not this file.
[Scenarios](scenarios.md) explains units, layers and sweeps.
)";

std::string default_of(const KeyInfo& key, const Value& base_profile) {
  if (key.fallback == kRequired) return "required";
  const Value* from_profile = base_profile.find(key.path);
  const std::string_view text = from_profile != nullptr ? from_profile->text : key.fallback;
  return text.empty() ? "" : fmt::format("`{}`", text);
}

std::string section(std::string_view title, std::string_view lead, std::span<const KeyInfo> keys) {
  const Value base_profile = expand_profiles(nullptr, "");
  std::string text = fmt::format(
      "\n## {}\n\n{}\n\n| key | default | value | meaning |\n|---|---|---|---|\n", title, lead);
  for (const KeyInfo& key : keys) {
    text += fmt::format(
        "| `{}` | {} | {} | {}{} |\n", key.path, default_of(key, base_profile), key.form, key.help,
        key.alternative.empty() ? "" : fmt::format(" Alternative: `{}`.", key.alternative));
  }
  return text;
}

}  // namespace

std::string reference_page() {
  std::string page{kIntroduction};
  page += section("Run", "These stand at the top of the file.", run_keys().keys());
  page +=
      section("Network",
              "These stand at the top for the main network, and under `networks.NAME` for another.",
              network_keys().keys());
  page += section("Jobs", "Each item of `jobs` is a training job.", job_keys().keys());
  page += section("Flows", "Each item of `flows` is one RDMA write.", flow_keys().keys());
  page +=
      section("Failures", "Each item of `failures` has one target: see [Failures](failures.md).",
              failure_keys().keys());
  page += "\n## Profiles\n";
  for (const Profile& profile : built_in_profiles()) {
    page += fmt::format("\n### {}\n\n```yaml\n{}```\n", profile.name, profile.yaml);
  }
  return page;
}

}  // namespace fabricsim::scenarios
