// Outcome → Tables: every table and attribute of a run, as docs/reference/results.md describes
// them, and free of any file format. The result file stores these, and the library returns them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "scenarios/run/execute.h"
#include "scenarios/run/table.h"

namespace fabricsim::scenarios {

struct Attribute {
  std::string name;
  std::variant<std::string, std::uint64_t, double> value;
};

struct NamedTable {
  std::string name;
  Table columns{};
  std::vector<Attribute> attributes{};
};

struct Tables {
  std::vector<Attribute> attributes;
  std::vector<NamedTable> tables;
  std::vector<InputFile> inputs{};  // The files that the attribute `scenario` names.
};

Tables tables_of(const Outcome& outcome);

// The names under which attributes and columns hold the fields of Hardware.
inline constexpr auto kHardwareCounts =
    std::to_array<std::pair<const char*, std::int64_t Hardware::*>>(
        {{"switches", &Hardware::switches},
         {"switch_ports", &Hardware::switch_ports},
         {"transceivers", &Hardware::transceivers},
         {"buffer_bytes", &Hardware::buffer_bytes},
         {"switch_Mbps", &Hardware::switch_mbps}});
inline constexpr auto kHardwareRatios = std::to_array<std::pair<const char*, double Hardware::*>>(
    {{"oversubscription", &Hardware::oversubscription},
     {"pod_oversubscription", &Hardware::pod_oversubscription}});

// The values of /critical_path/what, by WaitKind.
inline constexpr std::array kLegNames{"", "data", "clear-to-send", "ack", "straggler"};

}  // namespace fabricsim::scenarios
