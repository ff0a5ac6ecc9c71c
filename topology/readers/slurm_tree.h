// Parses Slurm's topology.conf, or what `scontrol show topology` prints.
#pragma once

#include <string>
#include <vector>

#include "sim/base/text_file.h"
#include "topology/readers/inventory.h"

namespace fabricsim::topology::readers {

// A switch or a block.
struct SlurmSwitch {
  std::string name;
  FileLocation place;
  bool is_block = false;
  int tier = kLeafTier;
  std::vector<std::string> nodes{};
  std::vector<std::size_t> parents{};  // Positions in the list of switches.
};

// Returns the switches, each with its tier and parents. Blocks get one common parent. Throws
// InputError.
std::vector<SlurmSwitch> read_slurm_tree(const TextFile& file, Notes& notes);

}  // namespace fabricsim::topology::readers
