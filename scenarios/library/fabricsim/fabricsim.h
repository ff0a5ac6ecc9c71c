// fabricsim as a library (docs/guide/library.md). This is the only public header. Later releases
// add to it, and change nothing that is here.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace fabricsim {

// Such as "0.1.0".
std::string version();

// The scenario is at fault. The message is the one that the program gives with status 2.
struct BadScenario : std::runtime_error {
  using runtime_error::runtime_error;
};

// The main network's counts, over all planes.
struct FabricCounts {
  std::int64_t servers = 0;
  std::int64_t gpus = 0;
  std::int64_t leaves = 0;
  std::int64_t spines = 0;
  std::int64_t super_spines = 0;
  std::int64_t nic_links = 0;
  std::int64_t leaf_spine_links = 0;
};

// A column of a table.
struct TableColumn {
  std::string name;
  std::string units;
  std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>> cells;

  // Each throws std::bad_variant_access if the column has another type.
  [[nodiscard]] const std::vector<std::int64_t>& numbers() const { return std::get<0>(cells); }
  [[nodiscard]] const std::vector<double>& reals() const { return std::get<1>(cells); }
  [[nodiscard]] const std::vector<std::string>& texts() const { return std::get<2>(cells); }
};

using Attributes = std::map<std::string, std::variant<std::string, std::uint64_t, double>>;

// A table of the result file. In `series`, the arrays of [time, port] are flat, with the port
// varying fastest.
struct ResultTable {
  std::vector<TableColumn> columns;
  Attributes attributes;

  // Throws std::out_of_range if there is no such column.
  [[nodiscard]] const TableColumn& at(const std::string& column) const;
};

// The names are those of `run --json` and of the result file's columns. A time that was not reached
// is -1.
struct Result {
  struct Job {
    std::string name;
    std::vector<std::int64_t> collective_ps;  // This list and the next have each finished step.
    std::vector<std::int64_t> step_ps;
    double error = 0;  // In the sampled mode, the share by which the mean step may be off.
  };
  struct Flow {
    std::string job;
    std::int64_t src = 0;
    std::int64_t dst = 0;
    std::int64_t bytes = 0;
    std::int64_t switch_hops = 0;
    std::int64_t start_ps = 0;
    std::int64_t finish_ps = 0;
  };
  struct Port {
    std::string node;
    std::int64_t port = 0;
    std::string peer;
    std::int64_t tx_bytes = 0;
    std::int64_t pauses_sent = 0;
    std::int64_t paused_ps = 0;
    std::int64_t peak_queue_bytes = 0;
    std::int64_t drops = 0;
  };

  bool completed = false;
  std::string failure;  // Why the traffic could not finish, if so.
  std::string digest;
  std::int64_t end_ps = 0;
  std::int64_t data_packet_hops = 0;
  std::int64_t bytes_sent = 0;
  std::int64_t bytes_delivered = 0;
  std::int64_t spine_bytes = 0;
  std::int64_t drops = 0;
  std::int64_t pfc_pauses = 0;
  std::vector<Job> jobs;
  std::vector<Flow> flows;
  std::vector<Port> ports;
  // What the program would warn of: keys without effect, and what an input says that is not
  // modelled.
  std::vector<std::string> notes;
  // Every table of the result file by its name, such as "steps", and the file's root attributes
  // (docs/reference/results.md).
  std::map<std::string, ResultTable> tables;
  Attributes attributes;
};

// A scenario to run. Runs share nothing, so several threads may each call run(), even on one
// Simulation.
class Simulation {
 public:
  // Without a file, set() gives every key, and paths are relative to the working directory.
  Simulation() = default;
  explicit Simulation(std::filesystem::path scenario_file);

  // As `--set KEY=VALUE`: the key is a dotted path, and the value is YAML.
  Simulation& set(const std::string& key, const std::string& value);

  // These read and check the scenario, and throw BadScenario.
  [[nodiscard]] FabricCounts count_fabric() const;
  // Throws std::bad_alloc, at the start, for a run that will not fit in memory.
  [[nodiscard]] Result run(unsigned threads = 1) const;
  // Does the same, and then runs each job again by itself for `alone_ps`, as `fabricsim run` does.
  [[nodiscard]] Result run_also_alone(unsigned threads = 1) const;

 private:
  std::filesystem::path file_;
  std::vector<std::string> assignments_;
};

}  // namespace fabricsim
