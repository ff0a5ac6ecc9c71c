#include "topology/design/builder.h"

#include <fmt/format.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace fabricsim::topology {
namespace {

class Builder {
 public:
  Builder(const Design& design, const std::string& prefix)
      : design_{design}, layout_{lay_out(design)}, prefix_{prefix} {}

  Fabric build() {
    fabric_.network.gpus_per_nic =
        static_cast<std::uint32_t>(design_.gpus_per_server / design_.nics_in_server());
    add_servers();
    for (int plane = 0; plane < design_.planes; ++plane) {
      const std::int64_t spines = layout_.spines_per_block;
      planes_.push_back(
          {.first_leaf = add_switches(plane, kLeafTier, "leaf", layout_.leaves),
           .first_spine = add_switches(plane, kSpineTier, "spine", layout_.blocks * spines),
           .first_super_spine = add_switches(plane, kSuperSpineTier, "superspine",
                                             spines * layout_.super_spines_per_set)});
    }
    wire_compute_servers();
    wire_storage_servers();
    for (const Plane& plane : planes_) {
      wire_leaves(plane);
      wire_spines(plane);
    }
    return std::move(fabric_);
  }

 private:
  struct Plane {
    std::int64_t first_leaf;
    std::int64_t first_spine;
    std::int64_t first_super_spine;
  };

  void add_servers() {
    Device device;
    for (std::int64_t server = 0; server < design_.servers; ++server) {
      device.domain = static_cast<std::uint32_t>(server / design_.servers_per_domain);
      fabric_.add_server(fmt::format("{}server{}", prefix_, server), device);
    }
    device.is_storage = true;
    for (std::int64_t server = 0; server < design_.storage_servers; ++server) {
      ++device.domain;
      fabric_.add_server(fmt::format("{}storage{}", prefix_, server), device);
    }
  }

  // Adds `count` switches, and returns the id of the first.
  std::int64_t add_switches(int plane, int tier, std::string_view role, std::int64_t count) {
    const NodeId first = fabric_.node_count();
    Device device;
    device.tier = tier;
    device.plane = plane;
    if (design_.switch_ports) device.radix = static_cast<int>(*design_.switch_ports);
    const std::string in_plane = design_.planes > 1 ? fmt::format("plane{}-", plane) : "";
    for (std::int64_t i = 0; i < count; ++i) {
      fabric_.add_switch(fmt::format("{}{}{}{}", prefix_, in_plane, role, i), device);
    }
    return first;
  }

  // With dual ToR, `leaf` counts pairs of leaves.
  void add_nic(std::int64_t server, int rail, std::int64_t leaf) {
    const std::int64_t each = design_.leaves_per_nic();
    std::vector<std::pair<NodeId, LinkSpec>> leaves;
    for (const Plane& plane : planes_) {
      for (std::int64_t side = 0; side < each; ++side) {
        leaves.emplace_back(plane.first_leaf + (leaf * each) + side, design_.nic_link);
      }
    }
    fabric_.add_nic(static_cast<NodeId>(server), rail, leaves);
  }

  // This function is the only place where the builder's rail and ToR wiring differ.
  void wire_compute_servers() {
    const std::int64_t rails = design_.nics_in_server();
    for (std::int64_t server = 0; server < design_.servers; ++server) {
      for (int position = 0; position < rails; ++position) {
        if (design_.wiring == Wiring::tor) {
          add_nic(server, Fabric::kNoRail, ((server * rails) + position) / design_.leaf_downlinks);
        } else {
          add_nic(server, position, (server / design_.leaf_downlinks * rails) + position);
        }
      }
    }
  }

  void wire_storage_servers() {
    const std::int64_t each = design_.nics_per_storage_server;
    for (std::int64_t nic = 0; nic < design_.storage_servers * each; ++nic) {
      add_nic(design_.servers + (nic / each), Fabric::kNoRail,
              (layout_.compute_leaves / design_.leaves_per_nic()) + (nic / design_.leaf_downlinks));
    }
  }

  // Uplink u of every leaf goes to the same spine, which static routing relies on.
  void wire_leaves(const Plane& plane) {
    const std::int64_t spines = layout_.spines_per_block;
    for (std::int64_t leaf = 0; leaf < layout_.leaves; ++leaf) {
      const std::int64_t block = design_.wiring == Wiring::rail_only
                                     ? leaf / design_.leaves_per_nic() % design_.nics_in_server()
                                     : leaf / layout_.leaves_per_block;
      for (std::int64_t uplink = 0; uplink < layout_.leaf_uplinks; ++uplink) {
        connect(plane.first_leaf + leaf, plane.first_spine + (block * spines) + (uplink % spines),
                design_.uplink);
      }
    }
  }

  void wire_spines(const Plane& plane) {
    const std::int64_t set_size = layout_.super_spines_per_set;
    for (std::int64_t spine = 0; spine < layout_.blocks * layout_.spines_per_block; ++spine) {
      const std::int64_t set = spine % layout_.spines_per_block;
      for (std::int64_t uplink = 0; uplink < layout_.spine_uplinks; ++uplink) {
        connect(plane.first_spine + spine,
                plane.first_super_spine + (set * set_size) + (uplink % set_size), design_.pod_link);
      }
    }
  }

  void connect(std::int64_t lower, std::int64_t upper, LinkSpec link) {
    fabric_.connect(static_cast<NodeId>(lower), static_cast<NodeId>(upper), link);
  }

  const Design& design_;
  Layout layout_;
  const std::string& prefix_;
  Fabric fabric_;
  std::vector<Plane> planes_;
};

}  // namespace

Fabric build_fabric(const Design& design, const std::string& prefix) {
  return Builder{design, prefix}.build();
}

}  // namespace fabricsim::topology
