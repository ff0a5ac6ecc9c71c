// Formats what `topo` prints about one network.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/plan/fabrics.h"
#include "topology/checks/census.h"
#include "topology/checks/miswiring.h"

namespace fabricsim::tools {

struct FabricSummary {
  FabricSummary(const scenarios::NetworkSpec& spec, const scenarios::BuiltNetwork& network);

  [[nodiscard]] nlohmann::ordered_json json() const;
  [[nodiscard]] std::string text() const;

  std::string name;
  topology::Census census;
  std::optional<topology::CabinetCensus> cabinets;
  std::vector<topology::Miswiring> miswired;
  std::vector<std::string> notes;
};

}  // namespace fabricsim::tools
