// Reads what runs of nccl-tests printed, or wrote as JSON.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "traffic/collectives/collective.h"

namespace fabricsim::traffic {

// One test's table.
struct NcclLog {
  struct Row {
    Bytes size;
    double microseconds = 0;  // The out-of-place time, or the in-place one if there is no other.
  };

  std::vector<Row> rows;  // Rows of size 0 are left out.
  // The collectives that could have printed the log. There are several if it does not tell which.
  std::vector<Collective> collectives;
  bool names_its_test = false;
  // These come from the log's list of devices, if it has one.
  std::optional<std::int64_t> ranks;
  std::optional<std::int64_t> hosts;
  std::int64_t groups = 1;             // The groups into which NCCL_TESTS_SPLIT divided the ranks.
  bool has_group_within_host = false;  // Whether some host has two ranks of one group.
  // The ratio of busbw to algbw in the fastest row, and how far rounding may have moved it.
  double bus_ratio = 0;
  double bus_ratio_error = 0;

  // Returns whether this collective, in groups of this count and size, could have printed the log.
  [[nodiscard]] bool fits(Collective collective, std::int64_t group_count,
                          std::int64_t group_size) const;
};

// Returns the file's tests in their order, at least one. Throws InputError.
std::vector<NcclLog> read_nccl_logs(const std::filesystem::path& path);

}  // namespace fabricsim::traffic
