// For each format, whether a file looks like it, and its reader.
#pragma once

#include <span>

#include "sim/base/text_file.h"
#include "topology/readers/survey.h"

namespace fabricsim::topology::readers {

bool is_ibnetdiscover(const TextFile& file);
Survey read_ibnetdiscover(const TextFile& file);

bool is_csv(const TextFile& file);
Survey read_csv(std::span<const TextFile> files);

bool is_htsim(const TextFile& file);
Survey read_htsim(const TextFile& file);

bool is_simai(const TextFile& file);
Survey read_simai(const TextFile& file);

bool is_hpcc(const TextFile& file);
Survey read_hpcc(const TextFile& file);

}  // namespace fabricsim::topology::readers
