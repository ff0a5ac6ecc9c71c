// One table per section of a scenario drives its parsing, defaults, checks and reference page.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/schema/value_parsers.h"
#include "scenarios/yaml/document.h"

namespace fabricsim::scenarios {

// A key that has no default takes one of these: the user must give it, or may leave it out.
inline constexpr std::string_view kRequired = "(required)";
inline constexpr std::string_view kUnset;

// The heading under which the reference page lists a job's key. Other tables' keys have `none`.
enum class KeyGroup : std::uint8_t {
  none,
  all_jobs,
  jobs_in_steps,
  collective_jobs,
  model_jobs,
  pattern_jobs,
  trace_jobs,
  flow_lists
};

struct KeyInfo {
  std::string_view path;  // The dotted path within its section.
  // The default as a user would write it, or kRequired, or kUnset.
  std::string_view fallback;
  // Describes the valid values, such as "a whole number from 1 to 16".
  std::string form;
  std::string_view help;
  // Names a key that sets the same thing in another way, or is empty. If both are given, the one
  // from the later layer wins.
  std::string_view alternative;
  Choices choices;
  TextKind text_kind = TextKind::setting;
  KeyGroup group = KeyGroup::none;
};

// Refuses any key of `section` that is not on one of `paths`, naming the valid ones.
void check_keys(const Value& section, std::string_view where,
                std::span<const std::string_view> paths);

// Returns the key's value, or null if it has none. First it drops the earlier of two alternatives
// from `section`, or fills in the default. Throws InputError if a required key is missing.
const Value* resolve_key(Value& section, std::string_view where, const KeyInfo& key);

// Reads a value, and turns a BadValue into an InputError that names the value's origin and `path`.
template <class T>
T read_as(const ValueParser<T>& parser, const Value& value, std::string_view path) {
  try {
    return parser.read(value);
  } catch (const BadValue& error) {
    refuse(value.origin, path, error.what());
  }
}

template <class Section>
class KeyTable {
 public:
  // Adds a key. `members` are the member pointers that lead from Section to the field that receives
  // the value. Without any, the value is only checked.
  template <class T>
  KeyTable& add(std::string_view path, std::string_view fallback, const ValueParser<T>& parser,
                std::string_view help, auto... members) {
    return add_with(path, fallback, parser, help,
                    [=]([[maybe_unused]] Section& section, [[maybe_unused]] const T& value) {
                      if constexpr (sizeof...(members) > 0) {
                        (section.*....*members) = value;
                      }
                    });
  }

  // Adds a key whose value is stored by calling `store(section, value)`.
  template <class T>
  KeyTable& add_with(std::string_view path, std::string_view fallback, const ValueParser<T>& parser,
                     std::string_view help, const auto& store) {
    keys_.push_back(
        {path, fallback, parser.description, help, {}, parser.choices, parser.text_kind, group_});
    paths_.push_back(path);
    readers_.emplace_back([store, read = parser.read](Section& section, const Value& value) {
      store(section, read(value));
    });
    return *this;
  }

  // Puts the keys that are added from now on in `group`.
  KeyTable& begin_group(KeyGroup group) {
    group_ = group;
    return *this;
  }

  // Makes the last two keys alternatives.
  KeyTable& either() {
    keys_.rbegin()[0].alternative = keys_.rbegin()[1].path;
    keys_.rbegin()[1].alternative = keys_.rbegin()[0].path;
    return *this;
  }

  [[nodiscard]] std::span<const KeyInfo> keys() const { return keys_; }
  [[nodiscard]] const std::vector<std::string_view>& paths() const { return paths_; }

  // Reads the table's keys, and leaves `section` with its defaults filled in.
  Section read(Value& section, std::string_view where) const {
    Section result{};
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      const Value* value = resolve_key(section, where, keys_[i]);
      try {
        if (value != nullptr) readers_[i](result, *value);
      } catch (const BadValue& error) {
        refuse(value->origin, join_path(where, keys_[i].path), error.what());
      }
    }
    return result;
  }

 private:
  KeyGroup group_ = KeyGroup::none;
  std::vector<KeyInfo> keys_;
  std::vector<std::string_view> paths_;
  std::vector<std::function<void(Section&, const Value&)>> readers_;
};

}  // namespace fabricsim::scenarios
