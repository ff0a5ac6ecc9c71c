// A YAML document as a plain tree in which every value knows where it came from.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace fabricsim::scenarios {

inline constexpr std::size_t kMaxFileBytes = std::size_t{64} << 20;
inline constexpr std::size_t kMaxValues = 4'000'000;
inline constexpr std::size_t kMaxDepth = 32;
inline constexpr std::size_t kMaxKeysPerMap = 1000;

// A layer ranks the sources of values, and the later one wins. Each profile of a list has its own
// layer, from kFirstProfileLayer on.
using Layer = int;
inline constexpr Layer kDefaultLayer = 0;
inline constexpr Layer kFirstProfileLayer = 1;
inline constexpr Layer kFileLayer = 1000;
inline constexpr Layer kSetLayer = 1001;
inline constexpr Layer kVaryLayer = 1002;

struct Origin {
  std::shared_ptr<const std::string> source;  // Names a file, a profile or an option.
  int line = 0;                               // Zero if the source has no lines.
  Layer layer = kDefaultLayer;

  static Origin of(std::string source, Layer layer);
  [[nodiscard]] std::string describe() const;
};

struct Value {
  enum class Kind : std::uint8_t { empty, scalar, list, map };

  Kind kind = Kind::empty;
  std::string key;  // Its key in the map that holds it, in lower case.
  std::string text;
  std::vector<Value> children;
  Origin origin;

  static Value scalar(std::string text, Origin origin);

  // Looks up a dotted path of keys and list positions. Returns null if nothing is there.
  [[nodiscard]] const Value* find(std::string_view path) const;
  [[nodiscard]] Value* find(std::string_view path);
  // Replaces what is at a dotted path of keys, making the maps on the way.
  void put(std::string_view path, Value value);
  void erase(std::string_view path);

  // Returns a list's items. Any other value counts as a list of one.
  [[nodiscard]] std::vector<Value> as_items() const;
};

// Returns whether the value exists and comes from the user, not from a default or a profile.
inline bool given(const Value* value) {
  return value != nullptr && value->origin.layer >= kFileLayer;
}

// Throws InputError as "origin: path: why".
[[noreturn]] void refuse(const Origin& origin, std::string_view path, std::string_view why);

// Returns the note that tells the user that a key has no effect (scenarios/plan/idle_keys.h).
std::string no_effect_note(const Value& value, std::string_view path, std::string_view when);
// Returns the file that `value` names relative to `folder`, and rewrites `value` as an absolute
// path. Throws InputError, naming `key`, if the file does not exist.
std::filesystem::path resolve_file(Value& value, std::string_view key,
                                   const std::filesystem::path& folder);

// Returns the folder to which the paths in a document are relative.
inline std::filesystem::path folder_of(const Value& document) {
  return std::filesystem::path{*document.origin.source}.parent_path();
}

// Joins two dotted paths of keys, either of which may be empty.
std::string join_path(std::string_view parent, std::string_view child);

// Parses one YAML document. Values get line numbers only if `origin.line` is not zero.
Value parse_yaml(const std::string& text, const Origin& origin);
// Reads a scenario file. If `path` is a copy, `name` is the original's path, which error messages
// and relative paths then use.
Value read_yaml_file(const std::filesystem::path& path, const std::filesystem::path& name = {});
std::string to_yaml(const Value& value);
// Returns a value as YAML on one line. A scalar is never quoted.
std::string to_inline_yaml(const Value& value);

}  // namespace fabricsim::scenarios
