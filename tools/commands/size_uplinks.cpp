#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sim/base/format.h"
#include "sim/base/input_error.h"
#include "tools/commands/command.h"
#include "tools/terminal/text_table.h"
#include "topology/design/sizing.h"

namespace fabricsim::tools {
namespace {

using scenarios::integer;
using topology::readable_ratio;
using topology::UplinkDemand;

// Parses a count and a rate, such as "48x100Gbps", and returns their product.
scenarios::ValueParser<Rate> total_rate() {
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
  demand.downlinks = line.required("downlinks", total_rate());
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

}  // namespace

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

}  // namespace fabricsim::tools
