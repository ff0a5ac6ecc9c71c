#include "tests/fuzz/parsers.h"

#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>

#include "scenarios/run/execute.h"
#include "scenarios/schema/sweep_plan.h"
#include "sim/base/input_error.h"
#include "topology/checks/census.h"
#include "topology/checks/miswiring.h"
#include "traffic/job_error.h"
#include "traffic/traces/nccl_log.h"

namespace fabricsim::testing {
namespace {

using Path = std::filesystem::path;

// A parsed input is also built or checked, as the program would do next, unless it has more nodes
// or ranks than this, which would be slow.
constexpr std::int64_t kMostNodesUsed = 64;

Path saved(const Scratch& folder, const std::string& input, const std::string& name = "input") {
  folder.write(name, input);
  return folder.path() / name;
}

// Splits an input into at most `most` files, at each "|||".
std::vector<std::string> files_in(const std::string& input, std::size_t most) {
  std::vector<std::string> files;
  boost::iter_split(files, input, boost::first_finder("|||"));
  files.resize(std::min(files.size(), most));
  return files;
}

void parse_scenario(const Scratch& folder, const std::string& input) {
  const scenarios::Value document = scenarios::read_yaml_file(saved(folder, input));
  const scenarios::Scenario scenario = document.find("sweep") == nullptr
                                           ? scenarios::read_scenario(document)
                                           : scenarios::SweepPlan{document, {}, {}}.scenario(0, 0);
  const bool is_small = std::ranges::all_of(scenario.networks, [](const auto& network) {
    return network.extras.servers.value_or(0) * network.design.gpus_per_server <= kMostNodesUsed;
  });
  if (is_small) scenarios::build_networks(scenario);
}

// Returns a parser of wiring files. Without `format`, the reader detects it from the content.
Parser wiring_parser(std::optional<topology::WiringFormat> format) {
  return [=](const Scratch& folder, const std::string& input) {
    topology::WiringSource source{.files = {}, .format = format, .design = {}, .name_prefix = {}};
    source.design.gpus_per_server = 2;
    source.design.nic_link = source.design.uplink = source.design.pod_link = {400_Gbps, 1_us};
    for (const std::string& file : files_in(input, format == topology::WiringFormat::csv ? 2 : 1)) {
      source.files.push_back(saved(folder, file, std::to_string(source.files.size())));
    }
    const topology::Fabric fabric = read_wiring(source).fabric;
    if (fabric.node_count() > kMostNodesUsed) return;
    const topology::RouteMap routes{fabric};
    take_census(fabric, routes);
    find_miswiring(fabric, routes);
  };
}

void read_and_fit(const traffic::TraceOptions& options) {
  const traffic::Trace trace = read_trace(options);
  const traffic::Rank ranks = trace.ranks.value_or(8);
  try {
    if (trace.program && ranks <= kMostNodesUsed) trace.program(ranks);
  } catch (const traffic::JobError& unfit) {
    throw InputError{unfit.what()};
  }
}

Parser trace_parser(traffic::TraceFormat format) {
  return [=](const Scratch& folder, const std::string& input) {
    traffic::TraceOptions options;
    options.path = saved(folder, input);
    options.format = format;
    options.size = 1_MiB;
    read_and_fit(options);
  };
}

// The input holds one rank's file to replicate, or two ranks' files and perhaps their groups.
void parse_chakra(const Scratch& folder, const std::string& input) {
  const std::vector<std::string> files = files_in(input, 3);
  traffic::TraceOptions options;
  options.path = saved(folder, files[0], "trace.0.et");
  options.replicate = files.size() == 1;
  options.teraflops = 400;
  options.dimensions = {1, 2};
  if (files.size() > 1) saved(folder, files[1], "trace.1.et");
  if (files.size() > 2) options.groups = saved(folder, files[2], "groups.json");
  read_and_fit(options);
}

void parse_flow_sizes(const Scratch& folder, const std::string& input) {
  const traffic::SizeDistribution sizes{saved(folder, input)};
  if (!(sizes.mean() > 0) || sizes.quantile(0.5) < 1_B) throw std::logic_error{"an empty flow"};
}

void parse_nccl_log(const Scratch& folder, const std::string& input) {
  traffic::read_nccl_logs(saved(folder, input));
}

}  // namespace

const std::map<std::string, Parser>& parsers() {
  using topology::WiringFormat;
  using traffic::TraceFormat;
  static const std::map<std::string, Parser> all{
      {"scenario", parse_scenario},
      {"cabling-csv", wiring_parser(WiringFormat::csv)},
      {"ibnetdiscover", wiring_parser(WiringFormat::ibnetdiscover)},
      {"htsim-topology", wiring_parser(WiringFormat::htsim)},
      {"slurm-topology", wiring_parser(WiringFormat::slurm)},
      {"ns3-topology", wiring_parser(std::nullopt)},  // HPCC's and SimAI's.
      {"chakra", parse_chakra},
      {"goal", trace_parser(TraceFormat::goal)},
      {"simai-workload", trace_parser(TraceFormat::simai)},
      {"msccl", trace_parser(TraceFormat::msccl)},
      {"htsim-matrix", trace_parser(TraceFormat::htsim)},
      {"hpcc-flows", trace_parser(TraceFormat::hpcc)},
      {"ns3-rdma-flows", trace_parser(TraceFormat::ns3_rdma)},
      {"conweave-flows", trace_parser(TraceFormat::conweave)},
      {"flow-sizes", parse_flow_sizes},
      {"nccl-log", parse_nccl_log}};
  return all;
}

}  // namespace fabricsim::testing
