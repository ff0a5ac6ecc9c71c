// Finds the separator, header and columns of a cabling CSV, and steps through its rows.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/text_file.h"

namespace fabricsim::topology::readers {

// The columns before `speed` come twice, once for each end of the cable.
enum class Column : std::uint8_t {
  device,
  port,
  role,
  plane,
  radix,
  domain,
  nics,
  nic,
  rail,
  termination_type,
  rack,
  speed,
  latency,
  length,
  length_unit,
  type,
  status,
  loss
};

class CableTable {
 public:
  // Looks for the header. Empty if none of the first rows names the devices and ports of both ends.
  static std::optional<CableTable> find_in(const TextFile& file);

  // Moves to the next row that is neither blank nor the header again.
  bool next();
  [[nodiscard]] const FileLocation& place() const { return place_; }
  [[nodiscard]] bool is_comment() const;

  // `side` is 0 for the start of the cable and 1 for its end.
  [[nodiscard]] bool has(Column column, std::size_t side = 0) const;
  // Returns the current row's cell, trimmed. It is empty if the file or the row lacks the column.
  [[nodiscard]] std::string_view cell(Column column, std::size_t side = 0) const;
  [[nodiscard]] std::string_view heading(Column column, std::size_t side = 0) const;
  // Returns the unit that the heading has in brackets or after its name, as in "Speed (Gb/s)".
  [[nodiscard]] std::string_view unit(Column column) const;
  [[nodiscard]] std::vector<std::string_view> unused_headings() const;

 private:
  static constexpr std::size_t kColumns = static_cast<std::size_t>(Column::loss) + 1;
  static constexpr std::size_t kAbsent = std::string_view::npos;

  CableTable(const TextFile& file, char separator, std::string_view rest, std::size_t line);
  [[nodiscard]] std::size_t index(Column column, std::size_t side) const {
    return index_[static_cast<std::size_t>(column)][side];
  }
  bool read_row();
  std::string take_cell();
  // Takes the current row as the header. Returns false if it lacks a device or a port column.
  bool parse_header();

  char separator_;
  std::string_view rest_;
  std::size_t next_line_;
  FileLocation place_;
  bool quote_is_open_ = false;
  std::vector<std::string> header_;
  std::vector<std::string> row_;
  std::array<std::array<std::size_t, 2>, kColumns> index_{};
};

}  // namespace fabricsim::topology::readers
