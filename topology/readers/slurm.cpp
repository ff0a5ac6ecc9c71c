// Cables the tree of a Slurm topology.conf. The file says only which nodes and switches are under
// which, so the numbers of NICs and uplinks, and their rates, come from a design.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "sim/base/format.h"
#include "topology/readers/formats.h"
#include "topology/readers/slurm_tree.h"

namespace fabricsim::topology::readers {
namespace {

class SlurmReader {
 public:
  SlurmReader(const TextFile& file, const Design& design)
      : design_{design},
        switches_{read_slurm_tree(file, inventory_.notes)},
        devices_of_(switches_.size()) {}

  Inventory read() && {
    for (std::size_t position = 0; position < switches_.size(); ++position) add_switch(position);
    std::map<std::string, std::vector<std::size_t>> leaves_of_node;
    for (std::size_t position = 0; position < switches_.size(); ++position) {
      for (const std::string& node : switches_[position].nodes) {
        leaves_of_node[node].push_back(position);
      }
    }
    check_limit(std::ssize(leaves_of_node) * design_.nics_in_server(), kMaxNicLinks, "NIC links",
                switches_.back().place);
    for (const auto& [node, leaves] : leaves_of_node) add_server(node, leaves);
    std::vector<std::size_t> bottom_up(switches_.size());
    std::iota(bottom_up.begin(), bottom_up.end(), 0);
    std::ranges::stable_sort(bottom_up, {},
                             [&](std::size_t position) { return switches_[position].tier; });
    for (const std::size_t position : bottom_up) {
      for (const DeviceId device : devices_of_[position]) add_uplinks(device, switches_[position]);
    }
    inventory_.notes.add(fmt::format(
        "Slurm's file gives no cables: each node has {} NICs of {} {}, and uplinks follow "
        "fabric.oversubscription or leaf_uplinks, and pod_oversubscription",
        design_.nics_in_server(), readable(design_.nic_link.rate),
        design_.wiring == Wiring::rail
            ? "on one leaf for each rail"
            : "on the leaf that it lists (fabric.wiring: rail makes rails)"));
    return std::move(inventory_);
  }

 private:
  // With rails, one of Slurm's leaves stands for one leaf on each rail.
  void add_switch(std::size_t position) {
    const SlurmSwitch& listed = switches_[position];
    const bool has_rails = design_.wiring == Wiring::rail && listed.tier == kLeafTier;
    for (std::int64_t rail = 0; rail < (has_rails ? design_.nics_in_server() : 1); ++rail) {
      devices_of_[position].push_back(inventory_.add_device(
          {.name = has_rails ? fmt::format("{}-rail{}", listed.name, rail) : listed.name,
           .role = Role::network_switch,
           .tier = listed.tier},
          listed.place));
    }
  }

  // A node that is listed under several leaves shares its NICs among them.
  void add_server(const std::string& name, const std::vector<std::size_t>& leaves) {
    const std::int64_t nics = design_.nics_in_server();
    const SlurmSwitch& last = switches_[leaves.back()];
    if (last.is_block && leaves.size() > 1) {
      last.place.refuse(fmt::format("{} is in two blocks", excerpt(name)));
    }
    if (nics % std::ssize(leaves) != 0) {
      last.place.refuse(
          fmt::format("{} is under {} leaves, which cannot share its {} NICs evenly; set "
                      "fabric.nics_per_server",
                      excerpt(name), leaves.size(), nics));
    }
    if (leaves.size() > 1) {
      inventory_.notes.count("nodes under several leaves, which share their NICs among them", name);
    }
    DeviceRecord record{.name = name, .role = Role::server, .nics = nics};
    if (last.is_block) record.domain = leaves.back();
    const DeviceId server = inventory_.add_device(std::move(record), last.place);
    for (int nic = 0; nic < nics; ++nic) {
      const std::vector<DeviceId>& rails = devices_of_[leaves[nic * leaves.size() / nics]];
      connect({.device = server, .nic = nic}, rails[nic % rails.size()], design_.nic_link,
              last.place);
    }
  }

  // Gives a switch the fewest uplinks that keep to the ratio, and as many to each of its parents.
  void add_uplinks(DeviceId device, const SlurmSwitch& listed) {
    if (listed.parents.empty() || downlink_rate_[device] == 0) return;
    const bool is_leaf = listed.tier == kLeafTier;
    const LinkSpec& link = is_leaf ? design_.uplink : design_.pod_link;
    const Ratio ratio = is_leaf ? design_.oversubscription : design_.pod_oversubscription;
    double wanted = downlink_rate_[device] * static_cast<double>(ratio.up) /
                    static_cast<double>(ratio.down) / link.rate.real();
    if (is_leaf && design_.leaf_uplinks) wanted = static_cast<double>(*design_.leaf_uplinks);
    const auto parents = static_cast<double>(listed.parents.size());
    const double each = std::ceil((wanted / parents) - 1e-9);
    if (each * parents > sim::kMaxPorts) {
      listed.place.refuse(fmt::format("{} would need {} uplinks; the limit is {}",
                                      excerpt(listed.name), each * parents, sim::kMaxPorts));
    }
    if ((each * parents) - wanted > 1e-6) {
      inventory_.notes.count("switches whose uplinks are rounded up, to as many to each parent",
                             listed.name);
    }
    for (const std::size_t parent : listed.parents) {
      for (int count = 0; count < each; ++count) {
        connect({.device = device}, devices_of_[parent].front(), link, listed.place);
      }
    }
  }

  void connect(CableEnd lower, DeviceId upper, const LinkSpec& link, const FileLocation& place) {
    inventory_.add_cable({.ends = {std::move(lower), CableEnd{.device = upper}},
                          .rate = link.rate,
                          .latency = link.latency,
                          .place = place});
    downlink_rate_[upper] += link.rate.real();
  }

  const Design& design_;
  Inventory inventory_;
  std::vector<SlurmSwitch> switches_;
  std::vector<std::vector<DeviceId>> devices_of_;  // By position in `switches_`.
  std::map<DeviceId, double> downlink_rate_;       // In bits a second.
};

}  // namespace

bool is_slurm(const TextFile& file) {
  for (Lines lines{file}; lines.next();) {
    std::string_view line = lines.text();
    if (contains(line, "=") &&
        is_among(lower_case(trimmed(take_until(line, '='))), "switchname blockname")) {
      return true;
    }
  }
  return false;
}

Inventory read_slurm(const TextFile& file, const Design& design) {
  return SlurmReader{file, design}.read();
}

}  // namespace fabricsim::topology::readers
