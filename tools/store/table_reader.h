// Reads a table's columns by type. A column of the wrong type or length throws hdf5::Error.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "tools/store/hdf5.h"

namespace fabricsim::tools {

class TableReader {
 public:
  TableReader(const hdf5::Handle& file, std::string table)
      : file_{file}, table_{std::move(table)} {}

  Numbers numbers(const std::string& column) { return cells<Numbers>(column); }
  Reals reals(const std::string& column) { return cells<Reals>(column); }
  Texts texts(const std::string& column) { return cells<Texts>(column); }

 private:
  template <class Cells>
  Cells cells(const std::string& name) {
    Column column = hdf5::read_column(file_, table_, name);
    if (!std::holds_alternative<Cells>(column.cells) ||
        column.size() != rows_.value_or(column.size())) {
      throw hdf5::Error{name + " does not fit its table"};
    }
    rows_ = column.size();
    return std::get<Cells>(std::move(column.cells));
  }

  const hdf5::Handle& file_;
  std::string table_;
  std::optional<std::size_t> rows_;
};

}  // namespace fabricsim::tools
