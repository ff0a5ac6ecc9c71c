// Compares every table of two runs.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "scenarios/run/tables.h"

namespace fabricsim::testing {

// Returns the name of a column in which the runs differ, or an empty text.
inline std::string first_difference(const scenarios::Outcome& one,
                                    const scenarios::Outcome& other) {
  const std::vector<scenarios::NamedTable> ours = tables_of(one).tables;
  const std::vector<scenarios::NamedTable> theirs = tables_of(other).tables;
  if (ours.size() != theirs.size()) return "the number of tables";
  for (std::size_t table = 0; table < ours.size(); ++table) {
    for (std::size_t column = 0; column < ours[table].columns.size(); ++column) {
      if (ours[table].columns[column].cells != theirs[table].columns[column].cells) {
        return ours[table].name + "/" + ours[table].columns[column].name;
      }
    }
  }
  return "";
}

}  // namespace fabricsim::testing
