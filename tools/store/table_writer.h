// Writes a list of records as a table, column by column.
#pragma once

#include <functional>
#include <optional>

#include "sim/base/units.h"
#include "tools/store/hdf5.h"

namespace fabricsim::tools {

inline std::string as_cell(const std::string& text) { return text; }
inline double as_cell(double number) { return number; }
inline std::int64_t as_cell(std::optional<std::uint32_t> row) {
  return row ? std::int64_t{*row} : -1;
}
std::int64_t as_cell(std::integral auto number) { return static_cast<std::int64_t>(number); }
template <class Unit>
std::int64_t as_cell(Quantity<Unit> quantity) {
  return quantity.count();
}

template <class Row>
class TableWriter {
 public:
  TableWriter(const hdf5::Handle& file, const std::string& name, const std::vector<Row>& rows)
      : group_{hdf5::create_group(file, name)}, rows_{rows} {}

  TableWriter& column(const std::string& name, const std::string& units, const auto& field) {
    hdf5::write_column(group_, column_of(name, units, rows_, [&](const Row& row) {
                         return as_cell(std::invoke(field, row));
                       }));
    return *this;
  }

  // For a table that is a sample: how many rows the run had, and the share of them that is here.
  void sample_of(std::int64_t rows_in_run) {
    hdf5::write_attribute(group_, "rows_in_run", rows_in_run);
    hdf5::write_real_attribute(
        group_, "share",
        rows_in_run > 0 ? static_cast<double>(rows_.size()) / static_cast<double>(rows_in_run) : 1);
  }

 private:
  hdf5::Handle group_;
  const std::vector<Row>& rows_;
};

}  // namespace fabricsim::tools
