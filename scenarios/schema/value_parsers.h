// Parsers for the values of keys. Each reads and checks a value, and describes what it accepts.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/yaml/document.h"
#include "scenarios/yaml/quantities.h"

namespace fabricsim::scenarios {

// The words that an editor can offer to complete a value.
struct Choices {
  std::vector<std::string_view> words;
  bool is_exhaustive = true;  // True if no other value is valid.
};

// Says how a value counts when two scenarios are compared (identity.h).
enum class TextKind : std::uint8_t {
  setting,  // A quantity in it counts by its amount, however it is spelt.
  name,     // It counts letter for letter, even if it looks like a quantity.
  path,     // The file's contents count, and its path does not.
};

template <class T>
struct ValueParser {
  std::string description;
  std::function<T(const Value&)> read;  // Throws BadValue.
  Choices choices{};
  TextKind text_kind = TextKind::setting;
};

// Returns a scalar's text. Throws BadValue for an empty value, a list or a map.
const std::string& text_of(const Value& value);

ValueParser<std::int64_t> integer(std::int64_t least, std::int64_t most);
ValueParser<std::uint64_t> any_seed();
ValueParser<double> real(double least, double most);
ValueParser<Bytes> size(Bytes least, Bytes most);
ValueParser<Time> duration(Time least, Time most);
ValueParser<Time> delay();
ValueParser<Time> cable_length();
ValueParser<Rate> rate();
ValueParser<topology::Ratio> ratio();
ValueParser<bool> flag();
// Accepts a name that the user chooses: one short line of UTF-8.
ValueParser<std::string> label();
// Accepts any text as a path. Whoever opens the file checks that it exists.
ValueParser<std::string> file_path();

// Accepts one of `words` in any case, and gives its index. The words must outlive the parser.
ValueParser<std::size_t> position_among(const std::vector<std::string_view>& words);

template <class T>
ValueParser<T> one_of(std::initializer_list<std::pair<std::string_view, T>> choices) {
  std::vector<std::string_view> words;
  std::vector<T> values;
  for (const auto& [word, value] : choices) {
    words.push_back(word);
    values.push_back(value);
  }
  const ValueParser<std::size_t> position = position_among(words);
  return {position.description, [=](const Value& value) { return values[position.read(value)]; },
          position.choices};
}

// Accepts one item, or a list of at least one.
template <class T>
ValueParser<std::vector<T>> list_of(const ValueParser<T>& item) {
  return {item.description + "; or a list",
          [=](const Value& value) {
            std::vector<T> items;
            for (const Value& child : value.as_items()) items.push_back(item.read(child));
            if (items.empty()) throw BadValue{"the list is empty"};
            return items;
          },
          {.words = item.choices.words, .is_exhaustive = false},
          item.text_kind};
}

}  // namespace fabricsim::scenarios
