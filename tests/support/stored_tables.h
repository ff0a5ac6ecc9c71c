// Every table of a run's result file, for comparing two runs.
#pragma once

#include <map>
#include <string>

#include "tests/support/process.h"
#include "tools/store/hdf5.h"
#include "tools/store/result_file.h"

namespace fabricsim::testing {

// By "table/column".
using StoredTables = std::map<std::string, tools::Column>;

inline StoredTables stored_tables(const scenarios::Scenario& scenario,
                                  const scenarios::Outcome& outcome) {
  const Scratch folder;
  tools::write_result_file(folder.path() / "r.h5", scenario, outcome, tools::DiskWait::skip);
  const tools::hdf5::Handle file = tools::hdf5::open_file(folder.path() / "r.h5");
  StoredTables columns;
  for (const std::string& table : tools::hdf5::member_names(file, "/")) {
    for (const std::string& name : tools::hdf5::member_names(file, table)) {
      columns[fmt::format("{}/{}", table, name)] = tools::hdf5::read_column(file, table, name);
    }
  }
  return columns;
}

// The name of a column in which they differ, or nothing.
inline std::string first_difference(const StoredTables& one, const StoredTables& other) {
  for (const auto& [name, column] : one) {
    if (!other.contains(name) || other.at(name).cells != column.cells) return name;
  }
  return one.size() == other.size() ? "" : "their number";
}

}  // namespace fabricsim::testing
