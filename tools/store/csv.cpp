#include "tools/store/csv.h"

#include "sim/base/csv_text.h"

namespace fabricsim::tools {
namespace {

std::string csv_cell(const Column& column, std::size_t row) {
  const std::string text = cell_text(column, row);
  return std::holds_alternative<Texts>(column.cells) ? csv_field(text) : text;
}

}  // namespace

void write_csv(const Table& table, const std::function<void(std::string_view)>& sink) {
  constexpr std::size_t kBlockBytes = 1 << 16;
  std::string block;
  for (const Column& column : table) block += csv_field(column.name) + ',';
  block.back() = '\n';
  for (std::size_t row = 0; row < table.front().size(); ++row) {
    for (const Column& column : table) block += csv_cell(column, row) + ',';
    block.back() = '\n';
    if (block.size() < kBlockBytes) continue;
    sink(block);
    block.clear();
  }
  sink(block);
}

}  // namespace fabricsim::tools
