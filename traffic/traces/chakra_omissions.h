// Counts what a Chakra trace says that bears on time or traffic, and is not simulated.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "traffic/traces/chakra_file.h"

namespace fabricsim::traffic {

enum class Omission : std::uint8_t {
  missing_control_dependency,
  unknown_readers,
  memory_access,
  memory_bound,
  start_time,
  priority,
  unnamed_group,
  uneven_all_to_all
};

class ChakraOmissions {
 public:
  void count(Omission kind) { ++counts_[static_cast<std::size_t>(kind)]; }
  // Counts those that a node shows by itself.
  void look_at(const ChakraNode& node);
  // Returns one line for each kind that occurred.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  std::array<std::int64_t, static_cast<std::size_t>(Omission::uneven_all_to_all) + 1> counts_{};
  std::set<std::string> unknown_attributes_;
};

}  // namespace fabricsim::traffic
