// Text in a CSV cell, such that a spreadsheet shows it and never runs it.
#pragma once

#include <string>
#include <string_view>

namespace fabricsim {

// Whether text begins like a formula or a comment, after any apostrophes of its own.
inline bool needs_apostrophe(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos &&
         std::string_view{"=+-@#\t\r"}.find(text[first]) != std::string_view::npos;
}

// Quotes as RFC 4180 does.
inline std::string csv_field(std::string_view text) {
  std::string field = needs_apostrophe(text) ? "'" : "";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",\"\r\n") == std::string_view::npos ? field : '"' + field + '"';
}

// Undoes the apostrophe of csv_field, in a cell whose quotes are already off.
inline std::string_view without_apostrophe(std::string_view cell) {
  return cell.substr(cell.starts_with('\'') && needs_apostrophe(cell) ? 1 : 0);
}

}  // namespace fabricsim
