// Reads a real cluster's wiring from files. docs/guide/wiring-files.md describes the formats.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/api/config.h"
#include "topology/fabric.h"

namespace fabricsim::topology {

enum class WiringFormat : std::uint8_t { ibnetdiscover, csv, htsim, simai, hpcc };

struct WiringSource {
  std::vector<std::filesystem::path> files;  // Several only for csv.
  std::optional<WiringFormat> format;        // Unset: told from the content.
  // For the cables to which the file gives none.
  Rate default_rate;
  Time default_latency;
  std::string name_prefix;
};

struct ReadWiring {
  Fabric fabric;
  std::optional<sim::ScaleUpConfig> scale_up;  // SimAI states it.
  std::optional<Time> switch_latency;          // htsim states it.
  // What the file says that is not modelled, and every assumption made. One line for each kind.
  std::vector<std::string> notes;
};

// Told from the content. Throws InputError.
WiringFormat format_of_wiring(const std::filesystem::path& file);

// Throws InputError. Servers may differ in their number of NICs, and a NIC may have no cable.
ReadWiring read_wiring(const WiringSource& source);

}  // namespace fabricsim::topology
