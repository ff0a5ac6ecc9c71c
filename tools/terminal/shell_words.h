// Words for a line that a user pastes into a shell.
#pragma once

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <string>

namespace fabricsim::tools {

// In single quotes a shell takes all as it stands, but for another single quote.
inline std::string quoted_for_shell(std::string_view word) {
  return "'" + boost::replace_all_copy(std::string{word}, "'", R"('\'')") + "'";
}

// Quoted only where a shell would not pass it on as it is.
inline std::string shell_word(const std::string& word) {
  const bool is_plain = boost::all(word, boost::is_alnum() || boost::is_any_of("_-+=.,:/%"));
  return is_plain && !word.empty() ? word : quoted_for_shell(word);
}

}  // namespace fabricsim::tools
