#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "sim/base/input_error.h"
#include "tools/store/hdf5.h"
#include "tools/store/result_file.h"

namespace fabricsim::tools {
namespace {

// Repeats each cell `each` times, and then the whole column `rounds` times.
Column repeated(Column column, std::size_t each, std::size_t rounds) {
  std::visit(
      [&](auto& cells) {
        const auto once = std::exchange(cells, {});
        for (std::size_t round = 0; round < rounds; ++round) {
          for (const auto& cell : once) cells.insert(cells.end(), each, cell);
        }
      },
      column.cells);
  return column;
}

Table read_series(const hdf5::Handle& file) {
  const Column times = hdf5::read_column(file, "series", "time_ps");
  Table table{repeated(times, hdf5::read_column(file, "series", "port").size(), 1)};
  for (const char* name : {"node", "port", "peer"}) {
    table.push_back(repeated(hdf5::read_column(file, "ports", name), 1, times.size()));
  }
  for (const std::string& name : hdf5::member_names(file, "series")) {
    if (name != "time_ps" && name != "port") {
      table.push_back(hdf5::read_column(file, "series", name));
    }
  }
  return table;
}

Table read_group(const hdf5::Handle& file, const std::filesystem::path& path,
                 const std::string& group) {
  const std::vector<std::string> tables = hdf5::member_names(file, "/");
  if (std::ranges::count(tables, group) == 0) {
    throw InputError{fmt::format("{}: has no table '{}'; valid tables: {}", path.string(), group,
                                 fmt::join(tables, ", "))};
  }
  if (group == "series") return read_series(file);
  Table table;
  for (const std::string& name : hdf5::member_names(file, group)) {
    table.push_back(hdf5::read_column(file, group, name));
  }
  return table;
}

}  // namespace

void read_result_file(const std::filesystem::path& path,
                      const std::function<void(const hdf5::Handle&)>& read) {
  if (!std::filesystem::is_regular_file(path)) {
    throw InputError{path.string() + ": there is no such file"};
  }
  try {
    const hdf5::Handle file = hdf5::open_file(path);
    const std::uint64_t version = hdf5::read_number_attribute(file, "format_version");
    if (version > kFormatVersion) {
      throw InputError{
          fmt::format("{}: has format version {}, and this program reads up to {}; upgrade it",
                      path.string(), version, kFormatVersion)};
    }
    read(file);
  } catch (const hdf5::Error&) {
    throw InputError{path.string() + ": is not a fabricsim result file, or is damaged"};
  }
}

Table read_table(const std::filesystem::path& path, const std::string& name) {
  Table table;
  read_result_file(path, [&](const hdf5::Handle& file) {
    table = read_group(file, path,
                       boost::to_lower_copy(boost::trim_left_copy_if(name, boost::is_any_of("/"))));
    if (table.empty() ||
        std::ranges::count(table, table.front().size(), &Column::size) != std::ssize(table)) {
      throw hdf5::Error{"columns differ in length"};
    }
  });
  return table;
}

}  // namespace fabricsim::tools
