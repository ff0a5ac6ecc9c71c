// Quotes the arguments of shell commands.
#pragma once

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <string>

namespace fabricsim::tools {

// Puts `word` in single quotes, within which only another single quote needs escaping.
inline std::string quoted_for_shell(std::string_view word) {
  return "'" + boost::replace_all_copy(std::string{word}, "'", R"('\'')") + "'";
}

// Quotes `word` only if a shell would otherwise change it.
inline std::string shell_word(const std::string& word) {
  const bool is_plain = boost::all(word, boost::is_alnum() || boost::is_any_of("_-+=.,:/%"));
  return is_plain && !word.empty() ? word : quoted_for_shell(word);
}

}  // namespace fabricsim::tools
