// Each wiring format has a function that tells whether a file looks like it, and a reader.
#pragma once

#include <span>

#include "sim/base/text_file.h"
#include "topology/readers/inventory.h"

namespace fabricsim::topology::readers {

bool is_ibnetdiscover(const TextFile& file);
Inventory read_ibnetdiscover(const TextFile& file);

bool is_csv(const TextFile& file);
Inventory read_csv(std::span<const TextFile> files);

bool is_htsim(const TextFile& file);
Inventory read_htsim(const TextFile& file);

bool is_simai(const TextFile& file);
Inventory read_simai(const TextFile& file);

bool is_hpcc(const TextFile& file);
Inventory read_hpcc(const TextFile& file);

bool is_slurm(const TextFile& file);
Inventory read_slurm(const TextFile& file, const Design& design);

}  // namespace fabricsim::topology::readers
