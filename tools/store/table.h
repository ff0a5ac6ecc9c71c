// A table as it is stored: named columns of equal length.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace fabricsim::tools {

using Numbers = std::vector<std::int64_t>;
using Texts = std::vector<std::string>;

struct Column {
  std::string name;
  std::string units;
  std::variant<Numbers, Texts> cells;

  [[nodiscard]] std::size_t size() const {
    return std::visit([](const auto& values) { return values.size(); }, cells);
  }
};

using Table = std::vector<Column>;

}  // namespace fabricsim::tools
