// The keys that describe a network. A value in a profile overrides the default that is given here.
#include <cstdint>
#include <string_view>

#include "scenarios/schema/keys.h"
#include "scenarios/schema/profiles.h"

namespace fabricsim::scenarios {
namespace {

using sim::ModelConfig;
using topology::Design;
using topology::LinkSpec;
using Table = KeyTable<NetworkSpec>;

constexpr auto kDesign = &NetworkSpec::design;
constexpr auto kExtras = &NetworkSpec::extras;

ValueParser<std::int64_t> port_count() { return integer(1, sim::kMaxPorts); }
ValueParser<std::int64_t> device_count() { return integer(1, topology::kMaxNicLinks); }
// A latency cannot be zero, because the engine's lookahead is the delay of a link.
ValueParser<Time> link_latency() { return duration(1_ns, 1000_ms); }

ValueParser<topology::Pxn> pxn_parser() {
  using topology::Pxn;
  ValueParser<Pxn> parser = one_of<Pxn>({{"nccl", Pxn::nccl},
                                         {"true", Pxn::all},
                                         {"false", Pxn::none},
                                         {"yes", Pxn::all},
                                         {"no", Pxn::none},
                                         {"on", Pxn::all},
                                         {"off", Pxn::none}});
  parser.description = "nccl, true, false";
  return parser;
}

void add_file(Table& keys) {
  using topology::WiringFormat;
  keys.add("fabric.file", kUnset, list_of(file_path()),
           "A real wiring, in place of a design: see [Wiring files](../guide/wiring-files.md).",
           kExtras, &FabricExtras::files)
      .add("fabric.format", kUnset,
           one_of<WiringFormat>({{"ibnetdiscover", WiringFormat::ibnetdiscover},
                                 {"csv", WiringFormat::csv},
                                 {"htsim", WiringFormat::htsim},
                                 {"simai", WiringFormat::simai},
                                 {"hpcc", WiringFormat::hpcc},
                                 {"slurm", WiringFormat::slurm}}),
           "Of `file`. Default: told from its content.", kExtras, &FabricExtras::format);
}

void add_servers(Table& keys) {
  using topology::Wiring;
  keys.add("fabric.wiring", "rail",
           one_of<Wiring>(
               {{"rail", Wiring::rail}, {"tor", Wiring::tor}, {"rail-only", Wiring::rail_only}}),
           "`rail`: NICs of one position share a leaf. `tor`: leaves fill server by server. "
           "`rail-only`: rail leaves and no spine between rails.",
           kDesign, &Design::wiring)
      .add("fabric.servers", kUnset, device_count(),
           "Required for the main network, unless it has a `file`. Other networks default to its "
           "number.",
           kExtras, &FabricExtras::servers)
      .add("fabric.gpus_per_server", "8", integer(1, 1024), "They share one scale-up network.",
           kDesign, &Design::gpus_per_server)
      .add("fabric.nics_per_server", kUnset, integer(1, 1024),
           "Also the number of rails. Neighbouring GPUs share a NIC. Default: one per GPU.",
           kDesign, &Design::nics_per_server)
      .add("fabric.dual_tor", "false", flag(),
           "Each NIC has one link to each of a pair of leaves, under common spines. The two links "
           "are bonded. With `file`, it bonds the links that the file gives each NIC.",
           kDesign, &Design::dual_tor)
      .add("fabric.bonding", "round-robin",
           one_of<topology::Bonding>({{"round-robin", topology::Bonding::round_robin},
                                      {"hash", topology::Bonding::hash}}),
           "With `dual_tor`, how a NIC gives each queue pair one of its two links: in turn, or at "
           "random.",
           kExtras, &FabricExtras::bonding)
      .add("fabric.planes", "1", integer(1, 16), "Each NIC has one link into each plane.", kDesign,
           &Design::planes)
      .add("fabric.pxn", kUnset, pxn_parser(),
           "Whether traffic first crosses the scale-up domain to the NIC that has the position of "
           "its destination's, on any wiring. With `nccl`, that of jobs in steps does, and plain "
           "flows only where no spine joins the rails. With the profile `ideal`, the default is "
           "that last case alone.",
           &NetworkSpec::plan, &topology::PlanOptions::pxn)
      .add("fabric.convergence", "100us", delay(),
           "From a link's failure or repair until routes follow.", &NetworkSpec::convergence)
      .add("fabric.detours", "false", flag(),
           "Routes take any shortest path, even down and up again. PFC can then deadlock.", kModel,
           &ModelConfig::detours)
      .add("fabric.scale_up.rate", "367GB/s", rate(),
           "NVLink payload per GPU and direction. The default is an H100 ring's.", kModel,
           &ModelConfig::scale_up, &sim::ScaleUpConfig::rate)
      .add("fabric.scale_up.latency", "1us", link_latency(), "From GPU to GPU.", kModel,
           &ModelConfig::scale_up, &sim::ScaleUpConfig::latency)
      .add("fabric.scale_up.reduction", kUnset, real(0.01, 1),
           "The share of `rate` that is left when the switch reduces (NVLS). If the profile gives "
           "none, it cannot.",
           kModel, &ModelConfig::scale_up, &sim::ScaleUpConfig::reduction)
      .add("fabric.scale_up.servers", "1", device_count(),
           "Consecutive servers in one scale-up domain.", kDesign, &Design::servers_per_domain)
      .add("fabric.storage.servers", "0", integer(0, topology::kMaxNicLinks),
           "Storage servers, on leaves of their own. Their NICs are numbered after the GPUs'.",
           kDesign, &Design::storage_servers)
      .add("fabric.storage.nics", "1", integer(1, 1024), "NICs per storage server.", kDesign,
           &Design::nics_per_storage_server);
}

void add_tiers(Table& keys) {
  keys.add("fabric.leaf_downlinks", "32", port_count(), "The most NICs on a leaf.", kDesign,
           &Design::leaf_downlinks)
      .add("fabric.oversubscription", "1:1", ratio(),
           "The fullest leaf's cabled downlink capacity to its uplink capacity.", kDesign,
           &Design::oversubscription)
      .add("fabric.leaf_uplinks", kUnset, integer(0, sim::kMaxPorts),
           "A leaf's ports toward spines.", kDesign, &Design::leaf_uplinks)
      .either()
      .add("fabric.spines", kUnset, port_count(),
           "Per plane; with pods or rail spines, per pod or rail. Default: the fewest that fit "
           "`switch_ports`, or without that one per leaf uplink. Fewer get parallel uplinks.",
           kDesign, &Design::spines)
      .add("fabric.rail_spines", "false", flag(),
           "On `rail-only`, gives each rail spines of its own.", kDesign, &Design::rail_spines)
      .add("fabric.leaves_per_pod", kUnset, port_count(),
           "Makes three tiers: pods under super-spines.", kDesign, &Design::leaves_per_pod)
      .add("fabric.pod_oversubscription", "1:1", ratio(),
           "With pods, a spine's downlink capacity to its uplink capacity.", kDesign,
           &Design::pod_oversubscription)
      .add("fabric.super_spines", kUnset, device_count(),
           "Per plane. Default: the fewest that fit `switch_ports`, or without that one per uplink "
           "of a pod.",
           kDesign, &Design::super_spines)
      .add("fabric.switch_ports", kUnset, port_count(),
           "If set, every switch must fit in this many ports.", kDesign, &Design::switch_ports)
      .add("fabric.cabinets.servers_per_unit", kUnset, device_count(),
           "Makes `topo` count cables by units of this many servers.", kExtras,
           &FabricExtras::servers_per_unit)
      .add("fabric.cabinets.spines_per_cabinet", kUnset, device_count(),
           "With units, the spines of a plane in one cabinet. Default: all.", kExtras,
           &FabricExtras::spines_per_cabinet);
}

void add_links(Table& keys) {
  keys.add("fabric.link.rate", "400Gbps", rate(),
           "Of one NIC link, so per plane, or per leaf of a pair; the default for other links.",
           kDesign, &Design::nic_link, &LinkSpec::rate)
      .add("fabric.link.latency", "1us", link_latency(), "One way; the default for other links.",
           kDesign, &Design::nic_link, &LinkSpec::latency)
      .add("fabric.link.length", kUnset, cable_length(),
           "The latency as a cable's length, at 5.05 ns a metre.", kDesign, &Design::nic_link,
           &LinkSpec::latency)
      .either()
      .add("fabric.link.loss", "0", real(0, 1),
           "The share of packets that every link loses, at random.", kModel,
           &ModelConfig::link_loss)
      .add("fabric.nic_cables.tor", kUnset, cable_length(),
           "With `tor`, the length of NIC links, in place of `link`'s latency.", kExtras,
           &FabricExtras::tor_cable)
      .add("fabric.nic_cables.rail", kUnset, cable_length(),
           "With `rail` and `rail-only`, the length of NIC links, in place of `link`'s latency.",
           kExtras, &FabricExtras::rail_cable)
      .add("fabric.uplink.rate", kUnset, rate(), "Leaf to spine.", kExtras,
           &FabricExtras::uplink_rate)
      .add("fabric.uplink.latency", kUnset, link_latency(), "Leaf to spine.", kExtras,
           &FabricExtras::uplink_latency)
      .add("fabric.uplink.length", kUnset, cable_length(), "Leaf to spine.", kExtras,
           &FabricExtras::uplink_latency)
      .either()
      .add("fabric.pod_link.rate", kUnset, rate(), "Spine to super-spine. Default: as `uplink`.",
           kExtras, &FabricExtras::pod_link_rate)
      .add("fabric.pod_link.latency", kUnset, link_latency(),
           "Spine to super-spine. Default: as `uplink`.", kExtras, &FabricExtras::pod_link_latency)
      .add("fabric.pod_link.length", kUnset, cable_length(), "Spine to super-spine.", kExtras,
           &FabricExtras::pod_link_latency)
      .either();
}

}  // namespace

const KeyTable<NetworkSpec>& network_keys() {
  static const Table table = [] {
    Table keys;
    keys.add("profile", kUnset, list_of(profile_parser()),
             "Sets of defaults: a network, a switch and a server. A later one replaces only "
             "its own kind: see [Scenarios](../guide/scenarios.md#profiles).");
    for (const auto add :
         {add_file, add_servers, add_tiers, add_links, add_model_keys, add_nccl_keys}) {
      add(keys);
    }
    return keys;
  }();
  return table;
}

}  // namespace fabricsim::scenarios
