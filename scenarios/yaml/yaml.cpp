// Reads and writes documents with yaml-cpp. Reading uses its event interface, because its node
// interface accepts duplicate keys, ignores merge keys and puts no bound on aliases.
#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "scenarios/yaml/document.h"
#include "sim/base/text_file.h"

namespace fabricsim::scenarios {
namespace {

class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(Origin origin) : origin_{std::move(origin)} { root_.origin = origin_; }

  Value take() { return std::move(root_); }

  [[nodiscard]] Origin at(const YAML::Mark& mark) const {
    Origin origin = origin_;
    if (origin.line > 0) origin.line = std::max(mark.line, 0) + 1;
    return origin;
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add(make(Value::Kind::empty, mark), anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    Value value = make(Value::Kind::scalar, mark);
    value.text = text;
    add(std::move(value), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(at(mark), "", "an alias cannot refer to what contains it");
    count_copy(found->second, open_.size(), at(mark));
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Value::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct OpenContainer {
    Value value;
    YAML::anchor_t anchor;
    std::optional<Value> key;  // A map's key that has been read, and awaits its value.
  };

  void count(std::size_t values, std::size_t depth, const Origin& origin) {
    values_ += values;
    if (values_ > kMaxValues) refuse(origin, "", fmt::format("more than {} values", kMaxValues));
    if (depth > kMaxDepth) refuse(origin, "", fmt::format("nested more than {} deep", kMaxDepth));
  }
  // Counts a copy for an anchor or an alias toward the limits. Long text counts as many values.
  void count_copy(const Value& value, std::size_t depth, const Origin& origin) {
    constexpr std::size_t kBytesPerValue = 100;
    count(1 + ((value.text.size() + value.key.size()) / kBytesPerValue), depth, origin);
    for (const Value& child : value.children) count_copy(child, depth + 1, origin);
  }

  Value make(Value::Kind kind, const YAML::Mark& mark) {
    Value value;
    value.kind = kind;
    value.origin = at(mark);
    count(1, open_.size(), value.origin);
    return value;
  }

  void open(Value::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    open_.push_back({.value = make(kind, mark), .anchor = anchor, .key = {}});
  }

  void close() {
    OpenContainer closed = std::move(open_.back());
    open_.pop_back();
    if (closed.value.kind == Value::Kind::map) apply_merge_key(closed.value);
    add(std::move(closed.value), closed.anchor);
  }

  static void apply_merge_key(Value& map) {
    const Value* merge = map.find("<<");
    if (merge == nullptr) return;
    const std::vector<Value> sources = merge->as_items();
    map.erase("<<");
    for (const Value& source : sources) {
      if (source.kind != Value::Kind::map) refuse(source.origin, "<<", "only a map can be merged");
      for (const Value& child : source.children) {
        if (std::ranges::count(map.children, child.key, &Value::key) == 0) add_entry(map, child);
      }
    }
  }

  static void add_entry(Value& map, Value entry) {
    const auto earlier = std::ranges::find(map.children, entry.key, &Value::key);
    if (earlier != map.children.end()) {
      refuse(entry.origin, "",
             fmt::format("duplicate key {}, first given at {}", excerpt(entry.key),
                         earlier->origin.describe()));
    }
    if (map.children.size() == kMaxKeysPerMap) {
      refuse(entry.origin, "", fmt::format("more than {} keys in one map", kMaxKeysPerMap));
    }
    map.children.push_back(std::move(entry));
  }

  void add(Value value, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      count_copy(value, 0, value.origin);
      anchors_[anchor] = value;
    }
    if (open_.empty()) return set_root(std::move(value));
    OpenContainer& parent = open_.back();
    if (parent.value.kind == Value::Kind::list) {
      parent.value.children.push_back(std::move(value));
    } else if (parent.key) {
      value.key = boost::to_lower_copy(parent.key->text);
      value.origin = parent.key->origin;
      parent.key.reset();
      add_entry(parent.value, std::move(value));
    } else if (value.kind == Value::Kind::scalar) {
      parent.key = std::move(value);
    } else {
      refuse(value.origin, "", "expected a key: a word before a colon");
    }
  }

  void set_root(Value value) {
    if (value.kind == Value::Kind::empty) return;
    if (root_.kind != Value::Kind::empty) {
      refuse(value.origin, "", "a second YAML document begins here; a scenario is one");
    }
    root_ = std::move(value);
  }

  Origin origin_;
  Value root_;
  std::vector<OpenContainer> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::size_t values_ = 0;
};

void emit(YAML::Emitter& out, const Value& value, bool on_one_line) {
  if (value.kind == Value::Kind::empty) {
    out << YAML::Null;
    return;
  }
  if (value.kind == Value::Kind::scalar) {
    // YAML 1.1 readers take a bare 2:1 for a number in base 60.
    if (value.text.find(':') != std::string::npos) out << YAML::DoubleQuoted;
    out << value.text;
    return;
  }
  const bool is_map = value.kind == Value::Kind::map;
  if (on_one_line || value.children.empty()) out << YAML::Flow;
  out << (is_map ? YAML::BeginMap : YAML::BeginSeq);
  for (const Value& child : value.children) {
    if (is_map) out << YAML::Key << child.key << YAML::Value;
    emit(out, child, !is_map);
  }
  out << (is_map ? YAML::EndMap : YAML::EndSeq);
}

std::string emitted(const Value& value, bool on_one_line) {
  YAML::Emitter out;
  emit(out, value, on_one_line);
  return out.c_str();
}

// Returns a hint at a common typing or pasting mistake, which yaml-cpp's messages do not name.
std::string_view likely_cause(const std::string& text) {
  if (contains(text, "\n\t")) return "; indent with spaces, not tabs";
  if (contains(text, "\xC2\xA0")) return "; replace the file's no-break spaces with ordinary ones";
  return contains(text, "```") ? "; remove the lines with ```" : "";
}

}  // namespace

Value parse_yaml(const std::string& text, const Origin& origin) {
  std::istringstream stream{text};
  TreeBuilder builder{origin};
  try {
    YAML::Parser parser{stream};
    // yaml-cpp yields empty documents for ever after a stray comma, so they are counted.
    constexpr int kMostDocuments = 8;
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == kMostDocuments) refuse(origin, "", "not valid YAML: text after its end");
    }
  } catch (const YAML::Exception& error) {
    refuse(builder.at(error.mark), "",
           fmt::format("not valid YAML: {}{}", error.msg, likely_cause(text)));
  }
  return builder.take();
}

Value read_yaml_file(const std::filesystem::path& path, const std::filesystem::path& name) {
  Origin origin = Origin::of(name.empty() ? path : name, kFileLayer);
  std::ifstream file{path, std::ios::binary};
  std::string text;
  std::array<char, 1 << 16> block{};
  while (text.size() <= kMaxFileBytes && file.read(block.data(), block.size()).gcount() > 0) {
    text.append(block.data(), file.gcount());
  }
  if (!file.is_open() || file.bad()) {
    refuse(origin, "", "cannot be read: " + std::generic_category().message(errno));
  }
  if (text.size() > kMaxFileBytes) {
    refuse(origin, "", fmt::format("a scenario may have at most {} MiB", kMaxFileBytes >> 20));
  }
  // yaml-cpp knows LF and CR LF, but not CR alone.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  origin.line = 1;
  return parse_yaml(text, origin);
}

std::string to_yaml(const Value& value) { return emitted(value, false) + '\n'; }

std::string to_inline_yaml(const Value& value) {
  return value.kind == Value::Kind::scalar ? value.text : emitted(value, true);
}

}  // namespace fabricsim::scenarios
