#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "sim/base/format.h"
#include "sim/base/input_error.h"
#include "tools/commands/command.h"
#include "tools/store/atomic_file.h"
#include "tools/store/file_kinds.h"
#include "tools/terminal/text_table.h"
#include "topology/design/sizing.h"

namespace fabricsim::tools {
namespace {

using scenarios::integer;

struct FabricDemand {
  std::int64_t gpus = 0;
  std::int64_t gpus_per_server = 0;
  std::int64_t radix = 0;  // Counts a switch's links at the NICs' rate, after breakout.
  Rate rate;
};

FabricDemand read_fabric_demand(const CommandLine& line) {
  const std::int64_t gpus = line.required("gpus", integer(1, 1'000'000'000));
  const std::int64_t ports = line.required("radix", integer(2, 4096));
  const std::optional<Rate> port_rate = line.optional("port-rate", scenarios::rate());
  const Rate nic_rate =
      line.optional("nic-rate", scenarios::rate()).value_or(port_rate.value_or(400_Gbps));
  const std::int64_t breakout = port_rate.value_or(nic_rate).count() / nic_rate.count();
  constexpr std::int64_t kMaxBreakout = 8;
  if (nic_rate * breakout != port_rate.value_or(nic_rate) || breakout > kMaxBreakout) {
    throw InputError{
        fmt::format("--port-rate: a port must break out into 1 to {} whole links of {}; the "
                    "nearest that fits is {}",
                    kMaxBreakout, readable(nic_rate),
                    readable(nic_rate * std::clamp<std::int64_t>(breakout, 1, kMaxBreakout)))};
  }
  const std::int64_t per_server =
      line.optional("gpus-per-server", integer(1, 1024)).value_or(std::gcd(gpus, 8));
  if (gpus % per_server != 0) {
    throw InputError{
        fmt::format("--gpus: {} do not fill servers of {}; the nearest that fits is {}", gpus,
                    per_server, divide_up(gpus, per_server) * per_server)};
  }
  return {.gpus = gpus, .gpus_per_server = per_server, .radix = ports * breakout, .rate = nic_rate};
}

std::string scenario_text(const FabricDemand& demand, const topology::NonBlocking& fabric) {
  const std::int64_t servers = demand.gpus / demand.gpus_per_server;
  const std::int64_t half = fabric.leaf_downlinks;
  const bool in_gigabits = demand.rate.count() % (1_Gbps).count() == 0;
  // Rail wiring is chosen only if the servers fill every leaf; otherwise it could need more leaves
  // than ToR.
  std::string text = fmt::format(
      "# A non-blocking fabric for {} GPUs.\nfabric:\n  wiring: {}\n  servers: {}\n  "
      "gpus_per_server: {}\n"
      "  switch_ports: {}\n  link: {{rate: {}{}}}\n  leaf_downlinks: {}\n",
      demand.gpus, fabric.tiers > 1 && servers % half == 0 ? "rail" : "tor", servers,
      demand.gpus_per_server, demand.radix,
      demand.rate.count() / (in_gigabits ? (1_Gbps).count() : 1), in_gigabits ? "Gbps" : "bps",
      half);
  if (fabric.tiers > 1) text += fmt::format("  leaf_uplinks: {}\n", half);
  if (fabric.tiers == 2) text += fmt::format("  spines: {}\n", fabric.spines);
  if (fabric.tiers == 3) {
    text += fmt::format("  leaves_per_pod: {}\n  super_spines: {}\n", half, fabric.super_spines);
  }
  return text +
         fmt::format("jobs:\n  - {{name: train, group: same-rank, size: 1MiB, servers: {}}}\n",
                     std::min<std::int64_t>(servers, 64));
}

std::string fabric_text(const FabricDemand& demand, const topology::NonBlocking& fabric) {
  const std::int64_t two_tiers = topology::most_endpoints(2, demand.radix);
  std::string text =
      fmt::format("{} on switches with {} links of {}: {}.\n", counted(demand.gpus, "GPU"),
                  demand.radix, readable(demand.rate), counted(fabric.tiers, "tier"));
  text += fmt::format("Two tiers reach {} endpoints, so a third tier is {}.\n\n", two_tiers,
                      fabric.tiers == 3 ? "needed" : "not needed");
  text += labelled(
      {{"leaves", fmt::format("{}, each {} down and {} up", fabric.leaves, fabric.leaf_downlinks,
                              fabric.tiers > 1 ? fabric.leaf_downlinks : 0)},
       {"spines", std::to_string(fabric.spines)}});
  if (fabric.tiers < 3) return text;
  return text + labelled({{"pods", std::to_string(fabric.pods)},
                          {"super-spines", std::to_string(fabric.super_spines)}});
}

}  // namespace

void size_fabric(const Arguments& arguments) {
  CommandLine line{"size fabric", "", "Size a non-blocking fabric."};
  line.option("gpus", "N", "Endpoints, with one NIC each.")
      .option("radix", "N", "A switch's ports.")
      .option("port-rate", "RATE", "Of a switch port. Above the NICs' rate, ports break out.")
      .option("nic-rate", "RATE", "Default: the ports' rate, or 400Gbps.")
      .option("gpus-per-server", "N", "For the scenario. Default: 8, or what divides the GPUs.")
      .option("output,o", "SCENARIO", "Also write the fabric as a scenario.")
      .flag("json", "Print the answer as JSON.");
  if (!line.parse(arguments)) return;
  const FabricDemand demand = read_fabric_demand(line);
  const std::optional<topology::NonBlocking> fabric =
      topology::size_non_blocking(demand.gpus, demand.radix);
  if (!fabric) {
    std::int64_t radix = demand.radix;
    while (topology::most_endpoints(3, radix) < demand.gpus) ++radix;
    throw InputError{fmt::format(
        "--gpus: three tiers of {0} links a switch reach {1} x {1} x {0} = {2} endpoints; the "
        "nearest "
        "that fit: {2} GPUs, or switches of {3} links",
        demand.radix, demand.radix / 2, topology::most_endpoints(3, demand.radix), radix)};
  }
  if (line.has("output")) {
    check_replaceable(line.text("output"), FileKind::scenario);
    write_atomically(line.text("output"), scenario_text(demand, *fabric));
  }
  if (!line.has("json")) return print(fabric_text(demand, *fabric));
  print_json({{"tiers", fabric->tiers},
              {"leaves", fabric->leaves},
              {"spines", fabric->spines},
              {"super_spines", fabric->super_spines},
              {"pods", fabric->pods},
              {"two_tier_limit", topology::most_endpoints(2, demand.radix)}});
}

}  // namespace fabricsim::tools
