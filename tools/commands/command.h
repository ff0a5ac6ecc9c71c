// Declares the commands, and the option parsing and output that they share.
#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>
#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/plan/fabrics.h"
#include "scenarios/schema/key_table.h"
#include "sim/api/simulate.h"

namespace fabricsim::tools {

// The program's exit status (docs/guide/scenarios.md).
enum class Status : std::uint8_t {
  done = 0,
  machine_failed = 1,
  bad_input = 2,
  traffic_unfinished = 3
};

using Arguments = std::vector<std::string>;

Status init_command(const Arguments& arguments);
Status keys_command(const Arguments& arguments);
Status schema_command(const Arguments& arguments);
Status run_command(const Arguments& arguments);
Status sweep_command(const Arguments& arguments);
Status compare_command(const Arguments& arguments);
Status explain_command(const Arguments& arguments);
Status search_command(const Arguments& arguments);
Status nccl_tests_command(const Arguments& arguments);
Status report_command(const Arguments& arguments);
Status export_command(const Arguments& arguments);
Status topo_command(const Arguments& arguments);
Status size_command(const Arguments& arguments);
void size_uplinks(const Arguments& arguments);
void size_fabric(const Arguments& arguments);

// Declares and parses one command's options. Values go through the parsers of scenario keys, so
// they take the same units.
class CommandLine {
 public:
  // `operand` names the positional argument, or is empty if the command has none. A name that ends
  // in "..." allows several.
  CommandLine(std::string command, std::string operand, std::string purpose);

  CommandLine& flag(const char* name, const char* help);
  CommandLine& option(const char* name, const char* placeholder, const char* help);
  CommandLine& repeatable(const char* name, const char* placeholder, const char* help);
  CommandLine& scenario_options();  // Adds --set.
  CommandLine& engine_options();    // Adds --engine, --threads and --no-reuse.

  // Returns false if it printed the help, which ends the command. Throws InputError.
  [[nodiscard]] bool parse(const Arguments& arguments);
  // For a rank that must print nothing.
  void parse_without_help(const Arguments& arguments);

  [[nodiscard]] const std::string& operand() const { return operands_.front(); }
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }
  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  // text() and required() throw InputError if the option is missing.
  [[nodiscard]] std::string text(const std::string& name) const;

  [[nodiscard]] std::optional<std::string> text_if_given(const std::string& name) const {
    return has(name) ? std::optional{text(name)} : std::nullopt;
  }

  template <class T>
  [[nodiscard]] T required(const std::string& name, const scenarios::ValueParser<T>& parser) const {
    const auto origin = scenarios::Origin::of("--" + name, scenarios::kSetLayer);
    return scenarios::read_as(parser, scenarios::Value::scalar(text(name), origin), "");
  }
  template <class T>
  [[nodiscard]] std::optional<T> optional(const std::string& name,
                                          const scenarios::ValueParser<T>& parser) const {
    return has(name) ? std::optional{required(name, parser)} : std::nullopt;
  }

  // Reads the operand's file, or the file named by --copy, and applies every --set. A run's result
  // file gives its scenario.
  [[nodiscard]] scenarios::Value scenario_document() const;
  // execution() limits the threads to the usable cores. threads() is the number that was asked for.
  [[nodiscard]] sim::Execution execution() const;
  [[nodiscard]] std::size_t threads() const;

  // Throws an InputError that names the command and points to its --help.
  [[noreturn]] void refuse(std::string_view why) const;

 private:
  void read_options(const Arguments& arguments);
  void check_operands() const;

  std::string command_;
  std::string operand_name_;
  std::string purpose_;
  std::vector<std::string> operands_;
  boost::program_options::options_description options_{"Options", 100};
  boost::program_options::variables_map values_;
};

void print(std::string_view text);
void print_json(const nlohmann::ordered_json& json);
void log_notes(const std::vector<scenarios::BuiltNetwork>& networks);

}  // namespace fabricsim::tools
