// Reads a real cluster's wiring from files. docs/guide/wiring-files.md describes the formats.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/api/config.h"
#include "topology/design/design.h"
#include "topology/fabric.h"

namespace fabricsim::topology {

enum class WiringFormat : std::uint8_t { ibnetdiscover, csv, htsim, simai, hpcc, slurm };

struct WiringSource {
  std::vector<std::filesystem::path> files;  // Only the csv format can have several.
  std::optional<WiringFormat> format;        // If unset, it is detected from the content.
  // Its NIC link applies to cables for which the file gives no rate or latency. A Slurm file also
  // takes its NICs and uplinks from here.
  Design design;
  std::string name_prefix;
};

struct ParsedWiring {
  Fabric fabric;
  WiringFormat format = WiringFormat::csv;
  std::optional<sim::ScaleUpConfig> scale_up;  // Only SimAI's files state it.
  std::optional<Time> switch_latency;          // Only htsim's files state it.
  // Lists what the file says that is not modelled, and every assumption made, one line for each
  // kind.
  std::vector<std::string> notes;
};

// Detects a file's format from its content. Throws InputError if it cannot.
WiringFormat format_of_wiring(const std::filesystem::path& file);

// Reads the files into a fabric, in which servers may differ in their number of NICs, and a NIC may
// have no cable. Throws InputError.
ParsedWiring read_wiring(const WiringSource& source);

}  // namespace fabricsim::topology
