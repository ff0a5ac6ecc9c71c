// Against the choices of NCCL's own planner, which nccl_choices.txt lists.
#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/scenario_text.h"
#include "tests/validation/table/row.h"
#include "traffic/collectives/algorithms/all.h"
#include "traffic/collectives/tuning.h"

namespace fabricsim::validation {
namespace {

using namespace traffic;

constexpr std::array kSizes{1_KiB,  16_KiB, 256_KiB, 1_MiB,    4_MiB,
                            16_MiB, 64_MiB, 256_MiB, 1024_MiB, 8192_MiB};

// One group, as a line of the file begins it.
struct Communicator {
  std::string profile;
  std::uint32_t gpus_per_nic = 1;
  std::uint32_t islands = 0;
  std::uint32_t gpus = 0;
  bool collnet = false;

  [[nodiscard]] Method method() const {
    const scenarios::NetworkSpec network = testing::scenario("profile: " + profile).networks[0];
    Method method;
    method.nccl = network.nccl;
    method.hardware.nic_rate = network.design.nic_link.rate;
    method.hardware.scale_up = network.model.scale_up;
    return method;
  }

  [[nodiscard]] Shape shape() const {
    std::vector<Gpu> all;
    for (std::uint32_t rank = 0; rank < islands * gpus; ++rank) {
      const std::uint32_t island = rank / gpus;
      const std::uint32_t rail = rank % gpus / gpus_per_nic;
      all.push_back(
          {.nic = (island * gpus) + rail, .server = island, .domain = island, .rail = rail});
    }
    Shape shape{all};
    if (collnet) shape.add_switch_trees({});
    return shape;
  }

  [[nodiscard]] std::string machine() const {
    return boost::to_upper_copy(profile) + (gpus_per_nic > 1 ? " with 4 NICs" : "") +
           (collnet ? " with SHARP" : "");
  }
};

// Returns a call as the file writes it.
std::string text_of(const Call& call) {
  static const std::map<const Algorithm*, std::string_view> kNames{
      {&kRing, "ring"}, {&kTree, "tree"},          {&kNvls, "nvls"},     {&kNvlsTree, "nvlstree"},
      {&kPat, "pat"},   {&kSharp, "collnetchain"}, {&kNvlsSharp, "nvls"}};
  return fmt::format("{}/{}/{}/{}", kNames.at(call.algorithm), name_of(call.protocol),
                     call.channels, call.chunk().count());
}

// NCCL's CollNetDirect is not modelled, nor its NVLS for any other collective than AllReduce.
bool is_modelled(Collective collective, std::string_view choice) {
  return !choice.starts_with("collnetdirect") &&
         (collective == Collective::allreduce || !choice.starts_with("nvls"));
}

struct Tally {
  double all = 0;
  double equal = 0;

  void add(bool is_equal) {
    ++all;
    equal += is_equal ? 1 : 0;
  }
};

struct Tallies {
  Tally groups;
  std::map<std::string, Tally> calls;  // By machine.
  Tally unmodelled;
  std::vector<bool> is_all_equal;  // By group, so far.
};

// Takes the rest of a line that lists one collective's calls.
void compare_calls(const Communicator& group, Collective collective, std::istream& line,
                   Tallies& tallies) {
  const Method method = group.method();
  const Shape shape = group.shape();
  const Graphs graphs = search_graphs(shape, method);
  for (const Bytes size : kSizes) {
    std::string theirs;
    line >> theirs;
    // As nccl-tests rounds each rank's part.
    const std::int64_t unit = has_parts(collective) ? 16 * std::int64_t{shape.ranks()} : 1;
    if (size.count() < unit) continue;
    const std::string ours =
        text_of(plan_call({collective, size / unit * unit}, shape, graphs, method));
    (is_modelled(collective, theirs) ? tallies.calls[group.machine()] : tallies.unmodelled)
        .add(ours == theirs);
    if (ours != theirs) tallies.is_all_equal.back() = false;
  }
}

}  // namespace

Rows nccl_choices() {
  std::ifstream file{FABRICSIM_SOURCE_DIR "/tests/validation/table/nccl_choices.txt"};
  Tallies tallies;
  Communicator group;
  for (std::string text; std::getline(file, text);) {
    std::istringstream line{text};
    std::string word;
    line >> word;
    if (word == "group") {
      std::array<std::int64_t, 4> theirs{};
      line >> group.profile >> group.gpus_per_nic >> group.islands >> group.gpus >> group.collnet;
      for (std::int64_t& count : theirs) line >> count;
      const Graphs ours = search_graphs(group.shape(), group.method());
      tallies.is_all_equal.push_back(
          theirs == std::array{ours.channels, ours.has_nvls ? ours.nvls_channels : 0,
                               ours.send_channels, ours.send_channels_per_peer});
      tallies.groups.add(tallies.is_all_equal.back());
    } else if (const auto* const name = std::ranges::find(kCollectiveNames, word);
               name != kCollectiveNames.end()) {
      compare_calls(group, static_cast<Collective>(name - kCollectiveNames.begin()), line, tallies);
    }
  }

  Rows rows{known_miss(within("groups with NCCL's four counts of channels", tallies.groups.all,
                              tallies.groups.equal, 0))};
  for (const auto& [machine, calls] : tallies.calls) {
    const Row row = within(machine + ": calls with NCCL's algorithm, protocol, channels and chunk",
                           calls.all, calls.equal, 0);
    const bool should_all_be_equal =
        machine == "A100" || machine == "B200" || machine == "H100 with SHARP";
    rows.push_back(should_all_be_equal ? row : known_miss(row));
  }
  rows.push_back(at_least(fmt::format("of {} groups, those in which every count and call is equal",
                                      tallies.is_all_equal.size()),
                          10, static_cast<double>(std::ranges::count(tallies.is_all_equal, true))));
  rows.push_back(known_miss(within("calls for which NCCL takes an algorithm that we lack",
                                   tallies.unmodelled.all, tallies.unmodelled.equal, 0)));
  return rows;
}

}  // namespace fabricsim::validation
