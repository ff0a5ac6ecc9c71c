// Escapes text for a CSV cell, so that a spreadsheet shows it and never runs it as a formula.
#pragma once

#include <string>
#include <string_view>

namespace fabricsim {

// Returns whether text begins like a formula or a comment, after any apostrophes of its own.
inline bool needs_apostrophe(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos &&
         std::string_view{"=+-@#\t\r"}.find(text[first]) != std::string_view::npos;
}

// Returns text as a cell: with a leading apostrophe if it needs one, and quoted as RFC 4180 says.
inline std::string csv_field(std::string_view text) {
  std::string field = needs_apostrophe(text) ? "'" : "";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",\"\r\n") == std::string_view::npos ? field : '"' + field + '"';
}

// Removes the apostrophe that csv_field() added. The cell must already be unquoted.
inline std::string_view without_apostrophe(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') && needs_apostrophe(cell) ? 1 : 0);
}

}  // namespace fabricsim
