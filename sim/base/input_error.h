#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>

namespace fabricsim {

// Reports an error in the user's input. The message is one line: "file:line: cause; valid choices".
class InputError : public std::runtime_error {
 public:
  explicit InputError(std::string message) : runtime_error{on_one_line(std::move(message))} {}

 private:
  // Replaces control characters, which file names and the libraries' messages may contain.
  static std::string on_one_line(std::string text) {
    std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, '?');
    return text;
  }
};

}  // namespace fabricsim
