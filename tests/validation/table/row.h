// One comparison of docs/model/validation.md, and the groups in which they come.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fabricsim::validation {

struct Row {
  std::string what;
  double reference = 0;
  double ours = 0;
  std::string target;
  bool met = false;
  bool reference_is_bound = false;  // Then there is no error to show.
  // The test fails for a miss that is not marked so, and for a mark on a row that is met. So a
  // target that has once been met stays so.
  bool is_known_miss = false;

  [[nodiscard]] std::string markdown() const;
};

// For a reference that is a value. No tolerance may come from our own output.
Row within(std::string what, double reference, double ours, double percent);
// For a reference that is a bound.
Row at_least(std::string what, double least, double ours);
Row at_most(std::string what, double most, double ours);

Row known_miss(Row row);

using Rows = std::vector<Row>;

struct Group {
  std::string_view name;
  std::string_view heading;  // Empty if it goes on under the one before.
  Rows (*measure)();
  enum class Check : std::uint8_t {
    quick,
    slow,      // Left out of `tools/check --quick`.
    thorough,  // Only in `tools/check --thorough`, and so only for known misses.
  };
  Check check = Check::quick;
};

std::span<const Group> groups();

Rows htsim_small_cases();
Rows htsim_permutations();
Rows ns3_pfc();
Rows ns3_dcqcn();
Rows dcqcn_paper();
Rows headroom();
Rows balancing();
Rows losses();
Rows nccl_choices();
Rows nccl_small_clusters();
Rows nccl_ten_servers();
Rows nccl_128_servers_below_8_gib();
Rows nccl_128_servers_at_8_gib();
Rows nccl_128_servers_at_16_gib();
Rows nccl_alltoall();
Rows nccl_nvlink();

}  // namespace fabricsim::validation
