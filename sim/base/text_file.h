// Loads a user's file as text, and has the small operations on text that all readers share.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace fabricsim {

inline constexpr std::uintmax_t kMaxTextBytes = std::uintmax_t{512} << 20;

// A line of a file, or the whole file if `line` is 0.
struct FileLocation {
  std::string_view file;
  std::size_t line = 0;

  [[nodiscard]] std::string text() const;
  // Throws InputError as "file:line: cause".
  [[noreturn]] void refuse(std::string_view cause) const;
};

struct TextFile {
  std::string name;
  std::string text;  // UTF-8, with '\n' between lines.

  [[nodiscard]] FileLocation whole() const { return {.file = name}; }
};

// Reads a file in UTF-8 or UTF-16. Throws InputError if it is unreadable, empty, too big or not
// text.
TextFile load_text(const std::filesystem::path& path);

// Steps through a file's lines, trimmed, and passes over those that are blank or begin with '#'.
class Lines {
 public:
  explicit Lines(const TextFile& file) : rest_{file.text}, place_{file.whole()} {}

  bool next();
  [[nodiscard]] std::string_view text() const { return line_; }
  [[nodiscard]] const FileLocation& place() const { return place_; }
  // Returns the line's words, up to any '#'.
  [[nodiscard]] std::vector<std::string_view> words() const;

 private:
  std::string_view rest_;
  std::string_view line_;
  FileLocation place_;
};

// Removes from `text` all up to and including the first `end`, and returns what came before it.
std::string_view take_until(std::string_view& text, char end);
std::vector<std::string_view> split_words(std::string_view text);
std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
bool contains(std::string_view text, std::string_view part);
// Returns whether `word` is one of the space-separated words of `list`.
bool is_among(std::string_view word, std::string_view list);
inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
inline bool is_letter(char letter) { return (letter | ' ') >= 'a' && (letter | ' ') <= 'z'; }
// Returns a user's text for an error message: in quotes, on one line, and cut short if it is long.
std::string excerpt(std::string_view text);

// Compares in natural order, in which "leaf2" comes before "Leaf10". Only equal texts tie.
bool naturally_before(std::string_view first, std::string_view second);

}  // namespace fabricsim
