#include "scenarios/schema/keys.h"

#include <fmt/format.h>

#include <set>

#include "tools/commands/command.h"

namespace fabricsim::tools {
namespace {

std::string key_paths() {
  using namespace scenarios;
  std::set<std::string> paths;
  const auto add = [&](std::string_view parent, const auto& table) {
    for (const std::string_view path : table.paths()) paths.insert(join_path(parent, path));
  };
  add("", run_keys());
  add("", network_keys());
  for (const JobKind kind : kJobKinds) add("jobs.0", job_keys(kind));
  add("flows.0", flow_keys());
  add("failures.0", failure_keys());
  std::string text;
  for (const std::string& path : paths) text += path + "=\n";
  return text;
}

}  // namespace

Status keys_command(const Arguments& arguments) {
  CommandLine line{"keys", "", "Print every scenario key and profile, as Markdown."};
  line.flag("paths", "Print only a KEY= for each, as --set takes them.");
  if (line.parse(arguments)) print(line.has("paths") ? key_paths() : scenarios::reference_page());
  return Status::done;
}

}  // namespace fabricsim::tools
