#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "sim/format.h"
#include "sim/input_error.h"
#include "tools/commands/command.h"
#include "tools/store/atomic_file.h"
#include "tools/terminal/text_table.h"
#include "topology/sizing.h"

namespace fabricsim::tools {
namespace {

using scenarios::integer;
using topology::readable_ratio;
using topology::UplinkDemand;

// "48x100Gbps", as their sum.
scenarios::Form<Rate> bundle() {
  return {"", [](const scenarios::Value& value) {
            for (const std::string_view times : {"x", "X", "*", "\u00d7"}) {
              const std::size_t at = value.text.find(times);
              if (at == std::string::npos) continue;
              const auto part = [](std::string text) {
                return scenarios::Value::scalar(std::move(text), {});
              };
              return scenarios::rate().read(part(value.text.substr(at + times.size()))) *
                     integer(1, sim::kMaxPorts).read(part(value.text.substr(0, at)));
            }
            throw scenarios::BadValue{"expected a count and a rate, such as 48x100Gbps"};
          }};
}

UplinkDemand read_demand(const CommandLine& line) {
  UplinkDemand demand;
  demand.downlinks = line.required("downlinks", bundle());
  demand.uplink = line.required("uplink", scenarios::rate());
  demand.synchronized = line.has("synchronized");
  if (line.has("peak") || !demand.synchronized) {
    demand.peak = line.required("peak", scenarios::rate());
  }
  demand.local_share = line.optional("local", scenarios::real(0, 1)).value_or(0);
  demand.headroom = line.optional("headroom", scenarios::real(0, 4)).value_or(0);
  demand.lost_spines = line.optional("survive", integer(0, 1000)).value_or(0);
  if (demand.peak > demand.downlinks) {
    throw InputError{
        fmt::format("--peak: {0} is more than the downlinks can carry; the most that fits is {1}",
                    readable(demand.peak), readable(demand.downlinks))};
  }
  return demand;
}

std::string synchronized_text(const UplinkDemand& demand) {
  const std::int64_t spines = demand.spines();
  std::string text = fmt::format(
      "Synchronized traffic bursts from every NIC at once, at line rate, and each step waits for "
      "its slowest\n"
      "flow. So a measured peak or local share says little: plan for 1:1, which is all {} of the "
      "downlinks.\n\n"
      "Answer: {}, {}\n",
      readable(demand.downlinks), counted(spines, "spine"),
      readable_ratio(demand.ratio_with(spines)));
  if (demand.lost_spines > 0) {
    text += fmt::format("To stay at 1:1 with {} lost, take {}.\n",
                        counted(demand.lost_spines, "spine"), spines + demand.lost_spines);
  }
  return text;
}

std::string uplink_text(const UplinkDemand& demand) {
  const std::int64_t answer = demand.spines();
  const std::string need =
      fmt::format("A peak of {}, {:g}% of it local, with {:g}% headroom needs {} of uplinks.\n\n",
                  readable(demand.peak), 100 * demand.local_share, 100 * demand.headroom,
                  readable(demand.needed()));
  if (answer == 0) return need + "Answer: no spines\n";
  Rows rows{{"spines", "uplinks", fmt::format("with {} lost", demand.lost_spines), "ratio", ""}};
  for (std::int64_t spines = std::max<std::int64_t>(1, answer - 2); spines <= answer; ++spines) {
    const Rate left = demand.uplink * std::max<std::int64_t>(0, spines - demand.lost_spines);
    rows.push_back({std::to_string(spines), readable(demand.uplink * spines), readable(left),
                    readable_ratio(demand.ratio_with(spines)),
                    left >= demand.needed() ? "pass" : "fail"});
  }
  return need + text_table(rows, "  ") +
         fmt::format("\nAnswer: {}, {}\n", counted(answer, "spine"),
                     readable_ratio(demand.ratio_with(answer)));
}

void size_uplinks(const Arguments& arguments) {
  CommandLine line{"size uplinks", "",
                   "Find how many spines a leaf needs, with one uplink to each."};
  line.option("peak", "RATE", "The peak of a leaf's traffic, such as 1.4Tbps.")
      .option("headroom", "PERCENT", "Spare capacity above the peak. Default: 0%.")
      .option("survive", "N", "Spines that may be lost. Default: 0.")
      .option("uplink", "RATE", "Of one uplink.")
      .option("downlinks", "NxRATE", "A leaf's downlinks, such as 48x100Gbps.")
      .option("local", "PERCENT", "The share of the peak that stays inside the leaf. Default: 0%.")
      .flag("synchronized", "The traffic is collectives, as in training.")
      .flag("json", "Print the answer as JSON.");
  if (!line.parse(arguments)) return;
  const UplinkDemand demand = read_demand(line);
  const std::string text = demand.synchronized ? synchronized_text(demand) : uplink_text(demand);
  if (!line.has("json")) return print(text);
  const std::int64_t spines = demand.spines();
  print_json({{"spines", spines},
              {"oversubscription",
               spines > 0 ? nlohmann::ordered_json(demand.ratio_with(spines)) : nullptr},
              {"needed_Tbps", demand.needed().real() / 1e12},
              {"explanation", text}});
}

struct FabricDemand {
  std::int64_t gpus = 0;
  std::int64_t gpus_per_server = 0;
  std::int64_t radix = 0;  // In links of the NICs' rate.
  Rate rate;
};

FabricDemand read_fabric_demand(const CommandLine& line) {
  const std::int64_t gpus = line.required("gpus", integer(1, 1'000'000'000));
  const std::int64_t ports = line.required("radix", integer(2, 4096));
  const std::optional<Rate> port_rate = line.optional("port-rate", scenarios::rate());
  const Rate nic_rate =
      line.optional("nic-rate", scenarios::rate()).value_or(port_rate.value_or(400_Gbps));
  const std::int64_t breakout = port_rate.value_or(nic_rate).count() / nic_rate.count();
  constexpr std::int64_t kMostBreakout = 8;
  if (nic_rate * breakout != port_rate.value_or(nic_rate) || breakout > kMostBreakout) {
    throw InputError{
        fmt::format("--port-rate: a port must break out into 1 to {} whole links of {}; the "
                    "nearest that fits is {}",
                    kMostBreakout, readable(nic_rate),
                    readable(nic_rate * std::clamp<std::int64_t>(breakout, 1, kMostBreakout)))};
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
  // Rails need no more leaves than ToR only if the servers fill their groups.
  std::string text = fmt::format(
      "# A non-blocking fabric for {} GPUs.\nfabric:\n  wiring: {}\n  servers: {}\n  "
      "gpus_per_server: {}\n"
      "  switch_ports: {}\n  link: {{rate: {}{}}}\n  leaf_downlinks: {}\n  leaf_uplinks: {}\n",
      demand.gpus, fabric.tiers > 1 && servers % half == 0 ? "rail" : "tor", servers,
      demand.gpus_per_server, demand.radix,
      demand.rate.count() / (in_gigabits ? (1_Gbps).count() : 1), in_gigabits ? "Gbps" : "bps",
      half, fabric.tiers > 1 ? half : 0);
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
  if (line.has("output")) write_atomically(line.text("output"), scenario_text(demand, *fabric));
  if (!line.has("json")) return print(fabric_text(demand, *fabric));
  print_json({{"tiers", fabric->tiers},
              {"leaves", fabric->leaves},
              {"spines", fabric->spines},
              {"super_spines", fabric->super_spines},
              {"pods", fabric->pods},
              {"two_tier_limit", topology::most_endpoints(2, demand.radix)}});
}

}  // namespace

Status size_command(const Arguments& arguments) {
  const std::string what = arguments.empty() ? "" : arguments.front();
  if (what == "--help" || what == "-h") {
    size_uplinks(arguments);
    print("\n");
    size_fabric(arguments);
  } else if (what == "uplinks" || what == "fabric") {
    (what == "uplinks" ? size_uplinks : size_fabric)({arguments.begin() + 1, arguments.end()});
  } else {
    throw InputError{"size: say what to size; valid choices: uplinks, fabric"};
  }
  return Status::done;
}

}  // namespace fabricsim::tools
