// Reads the tables from which a run is explained (docs/reference/results.md).
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/api/findings.h"

namespace fabricsim::tools {

namespace hdf5 {
class Handle;
}

// Returns the share of the run's rows that `/transfers` or `/pauses` holds, as an even sample.
// Empty for a file of the first release, whose tables hold the run's first rows.
std::optional<double> sampled_share(const hdf5::Handle& file, const std::string& table);

struct StoredFindings {
  sim::Findings findings;  // Without the transfers and the holds.
  std::vector<std::string> job_names;
};

// Returns nothing if the file has no findings. Throws hdf5::Error if a row points to one that is
// not there.
std::optional<StoredFindings> read_findings(const hdf5::Handle& file, std::size_t ports);

}  // namespace fabricsim::tools
