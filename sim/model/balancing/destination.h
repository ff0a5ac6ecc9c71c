// Each switch has one port for each destination, as in the tables of an InfiniBand subnet manager.
// The traffic plan has followed those tables beforehand: see topology/routing/destination_paths.h.
#pragma once

#include "sim/model/balancing/pinned.h"

namespace fabricsim::sim {

struct ByDestination : Pinned {
  static constexpr std::string_view kName = kDestinationRouting;
  using Pinned::Pinned;
};

}  // namespace fabricsim::sim
