#include <fmt/ranges.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <csignal>
#include <new>

#include "scenarios/run/memory_limit.h"
#include "sim/base/input_error.h"
#include "sim/base/text_file.h"
#include "tools/commands/command.h"
#include "tools/terminal/text_table.h"

namespace fabricsim::tools {
namespace {

struct Command {
  const char* name;
  const char* purpose;
  Status (*execute)(const Arguments&);
};

constexpr auto kCommands = std::to_array<Command>({
    {"init", "write a commented example to start from", init_command},
    {"run", "simulate one scenario", run_command},
    {"explain", "say why a stored run, job or step was slow, and what to try", explain_command},
    {"sweep", "run a grid of scenarios and compare them", sweep_command},
    {"compare", "compare stored runs, and say which differences are real", compare_command},
    {"search", "find the fewest uplinks or spines that keep a step within X% of non-blocking",
     search_command},
    {"nccl-tests", "sweep a collective over sizes, or compare with a measured log",
     nccl_tests_command},
    {"report", "draw a run or a study, as one HTML file", report_command},
    {"export", "print a table of a result file as CSV, or a trace for Perfetto", export_command},
    {"topo", "count, check or export a fabric", topo_command},
    {"size", "size uplinks, or a non-blocking fabric", size_command},
    {"keys", "list every scenario key and profile", keys_command},
    {"schema", "print a JSON Schema of scenarios, for editors", schema_command},
});

std::string usage() {
  Rows rows;
  for (const Command& command : kCommands) rows.push_back({command.name, command.purpose});
  return "Usage: fabricsim COMMAND [options]\n\nA packet-level simulator of GPU-cluster "
         "networks.\n\n" +
         text_table(rows, "  ") + "\n`fabricsim COMMAND --help` lists a command's options.\n";
}

Status dispatch(const Arguments& arguments) {
  const std::string name = arguments.empty() ? "" : arguments.front();
  if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
    print(name == "--version" ? "fabricsim " FABRICSIM_VERSION "\n" : usage());
    return Status::done;
  }
  std::vector<std::string_view> names;
  for (const Command& command : kCommands) {
    if (name == command.name) return command.execute({arguments.begin() + 1, arguments.end()});
    names.emplace_back(command.name);
  }
  throw InputError{
      fmt::format("{}; valid commands: {}; see fabricsim --help",
                  name.empty() ? "no command given" : "unknown command " + excerpt(name),
                  fmt::join(names, ", "))};
}

Status run_program(const Arguments& arguments) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("fabricsim"));
  spdlog::set_pattern("fabricsim: %^%l%$: %v");
  // With SIGXFSZ ignored, a write beyond the file size limit fails like a write to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return dispatch(arguments);
  } catch (const InputError& error) {
    spdlog::error("{}", error.what());
    return Status::bad_input;
  } catch (const scenarios::WillNotFit& error) {
    spdlog::error("{}", error.what());
  } catch (const std::bad_alloc&) {
    spdlog::error("out of memory");
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
  }
  return Status::machine_failed;
}

}  // namespace
}  // namespace fabricsim::tools

int main(int argc, char** argv) {
  return static_cast<int>(fabricsim::tools::run_program({argv + 1, argv + argc}));
}
