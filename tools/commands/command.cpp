#include "tools/commands/command.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <boost/program_options/parsers.hpp>
#include <cerrno>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <sstream>

#include "scenarios/yaml/layers.h"
#include "sim/base/input_error.h"
#include "sim/base/text_file.h"
#include "tools/store/hdf5.h"
#include "tools/store/input_tables.h"
#include "tools/study/process_pool.h"

namespace fabricsim::tools {

namespace po = boost::program_options;

CommandLine::CommandLine(std::string command, std::string operand, std::string purpose)
    : command_{std::move(command)},
      operand_name_{std::move(operand)},
      purpose_{std::move(purpose)} {
  flag("help,h", "Print this help.");
}

CommandLine& CommandLine::flag(const char* name, const char* help) {
  options_.add_options()(name, help);
  return *this;
}

CommandLine& CommandLine::option(const char* name, const char* placeholder, const char* help) {
  options_.add_options()(name, po::value<std::string>()->value_name(placeholder), help);
  return *this;
}

CommandLine& CommandLine::repeatable(const char* name, const char* placeholder, const char* help) {
  options_.add_options()(name, po::value<std::vector<std::string>>()->value_name(placeholder),
                         help);
  return *this;
}

CommandLine& CommandLine::scenario_options() {
  return repeatable("set", "KEY=VALUE",
                    "Override a key, such as jobs.0.size=64MiB. `fabricsim keys` lists them.");
}

CommandLine& CommandLine::engine_options() {
  return option("engine", "windows|reference",
                "The fast executor (default), or the plain one that checks it.")
      .option("threads", "N", "The most threads that one run may use. Default: 1.")
      .flag("no-reuse", "Simulate every step, even those that are bound to equal the first.");
}

void CommandLine::read_options(const Arguments& arguments) {
  try {
    // Options cannot be abbreviated, because a new option could make an abbreviation ambiguous.
    const int style =
        po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    const auto parsed = po::command_line_parser{arguments}.options(options_).style(style).run();
    po::store(parsed, values_);
    operands_ = po::collect_unrecognized(parsed.options, po::include_positional);
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    for (const auto& option : options_.options()) names.push_back("--" + option->long_name());
    refuse(fmt::format("{}; valid options: {}", error.what(), fmt::join(names, ", ")));
  } catch (const po::error& error) {
    refuse(error.what());
  }
}

bool CommandLine::parse(const Arguments& arguments) {
  read_options(arguments);
  if (has("help")) {
    std::ostringstream help;
    help << "Usage: fabricsim " << command_ << (operand_name_.empty() ? "" : " ") << operand_name_
         << " [options]\n\n"
         << purpose_ << "\n\n"
         << options_;
    print(help.str());
    return false;
  }
  check_operands();
  return true;
}

void CommandLine::parse_without_help(const Arguments& arguments) {
  read_options(arguments);
  check_operands();
}

void CommandLine::check_operands() const {
  const std::size_t expected = operand_name_.empty() ? 0 : 1;
  if (operands_.size() < expected) refuse(operand_name_ + " is missing");
  if (operands_.size() > expected && !operand_name_.ends_with("...")) {
    refuse("unexpected argument " + excerpt(operands_[expected]));
  }
}

void CommandLine::refuse(std::string_view why) const {
  throw InputError{fmt::format("{0}: {1}; see fabricsim {0} --help", command_, why)};
}

std::vector<std::string> CommandLine::all(const std::string& name) const {
  return has(name) ? values_[name].as<std::vector<std::string>>() : std::vector<std::string>{};
}

std::string CommandLine::text(const std::string& name) const {
  if (!has(name)) refuse(fmt::format("--{} is missing", name));
  const auto& value = values_[name].as<std::string>();
  if (value.empty()) refuse(fmt::format("--{} is empty", name));
  return value;
}

scenarios::Value CommandLine::scenario_document() const {
  const std::string file = text_if_given("copy").value_or(operand());
  scenarios::Value document = hdf5::is_hdf5_file(file) ? runnable_document(operand())
                                                       : scenarios::read_yaml_file(file, operand());
  for (const std::string& assignment : all("set")) {
    scenarios::apply(document, scenarios::parse_set_option(assignment));
  }
  return document;
}

sim::Execution CommandLine::execution() const {
  const auto engines = scenarios::one_of<sim::Engine>(
      {{"windows", sim::Engine::windows}, {"reference", sim::Engine::reference}});
  sim::Execution execution{optional("engine", engines).value_or(sim::Engine::windows),
                           std::min(threads(), usable_cores())};
  execution.reuses_steps = !has("no-reuse");
  return execution;
}

std::size_t CommandLine::threads() const {
  return static_cast<std::size_t>(optional("threads", scenarios::integer(1, 4096)).value_or(1));
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot write to standard output"};
  }
}

void print_json(const nlohmann::ordered_json& json) {
  print(json.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n');
}

void log_notes(const std::vector<scenarios::BuiltNetwork>& networks) {
  for (const scenarios::BuiltNetwork& network : networks) {
    for (const std::string& note : network.notes) spdlog::warn("{}", note);
  }
}

}  // namespace fabricsim::tools
