// Reads wiring from text, and describes a fabric in a form that tests can compare.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "sim/base/input_error.h"
#include "tests/support/process.h"
#include "topology/checks/miswiring.h"
#include "topology/readers/read_wiring.h"

namespace fabricsim::testing {

inline topology::ParsedWiring read_files(std::vector<std::filesystem::path> files) {
  topology::Design design;
  design.nic_link = {25_Gbps, 3_us};
  return topology::read_wiring(
      {.files = std::move(files), .format = {}, .design = design, .name_prefix = ""});
}

inline topology::ParsedWiring read_text(std::string_view text) {
  const Scratch folder;
  folder.write("some-wiring", std::string{text});
  return read_files({folder.path() / "some-wiring"});
}

inline std::string refusal_of(std::string_view text) {
  try {
    read_text(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  EXPECT_THAT(text, ::testing::HasSubstr(std::string{from}));
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// Returns everything that a Fabric holds, as text.
inline std::string contents(const topology::Fabric& fabric) {
  std::string text;
  for (sim::NodeId id = 0; id < fabric.node_count(); ++id) {
    const topology::Device& device = fabric.devices[id];
    text += fmt::format("{} tier {} plane {} domain {} stores {} radix {} labels {}\n",
                        fabric.node(id).name, device.tier, device.plane, device.domain,
                        device.is_storage, device.radix.value_or(0), device.port_labels.size());
    sim::PortId port = 0;
    for (const sim::Link& link : fabric.node(id).ports) {
      text += fmt::format(" {} to {}:{} {} {}\n", fabric.port_label(id, port++), link.peer,
                          link.peer_port, link.rate.count(), link.latency.count());
    }
  }
  for (sim::NicId id = 0; id < fabric.rail_of.size(); ++id) {
    const auto [server, first_port, ports] = fabric.network.nics[id];
    text +=
        fmt::format("NIC of {}: {}+{} rail {}\n", server, first_port, ports, fabric.rail_of[id]);
  }
  return text;
}

// Returns each miswiring finding as "kind where".
inline std::vector<std::string> faults_of(const topology::Fabric& fabric) {
  std::vector<std::string> faults;
  for (const topology::Miswiring& fault : find_miswiring(fabric, topology::RouteMap{fabric})) {
    faults.push_back(fmt::format("{} {}", name_of(fault.kind), fault.where));
  }
  return faults;
}

inline auto has_note(const std::string& part) {
  return ::testing::Contains(::testing::HasSubstr(part));
}

}  // namespace fabricsim::testing
