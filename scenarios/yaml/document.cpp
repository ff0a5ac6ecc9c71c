#include "scenarios/yaml/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <system_error>
#include <utility>

#include "sim/base/input_error.h"

namespace fabricsim::scenarios {
namespace {

std::pair<std::string_view, std::string_view> split_first(std::string_view path) {
  const std::size_t dot = path.find('.');
  if (dot == std::string_view::npos) return {path, {}};
  return {path.substr(0, dot), path.substr(dot + 1)};
}

const Value* child_of(const Value& parent, std::string_view name) {
  if (parent.kind == Value::Kind::list) {
    std::size_t position = 0;
    const auto [end, error] = std::from_chars(name.begin(), name.end(), position);
    const bool exists =
        error == std::errc{} && end == name.end() && position < parent.children.size();
    return exists ? &parent.children[position] : nullptr;
  }
  const auto found = std::ranges::find(parent.children, name, &Value::key);
  return found == parent.children.end() ? nullptr : &*found;
}

}  // namespace

Origin Origin::of(std::string source, Layer layer) {
  return {.source = std::make_shared<const std::string>(std::move(source)), .layer = layer};
}

std::string Origin::describe() const {
  if (!source) return "default";
  return line > 0 ? fmt::format("{}:{}", *source, line) : *source;
}

Value Value::scalar(std::string text, Origin origin) {
  Value value;
  value.kind = Kind::scalar;
  value.text = std::move(text);
  value.origin = std::move(origin);
  return value;
}

const Value* Value::find(std::string_view path) const {
  if (path.empty()) return this;
  const auto [name, rest] = split_first(path);
  const Value* child = child_of(*this, name);
  return child == nullptr ? nullptr : child->find(rest);
}

Value* Value::find(std::string_view path) {
  return const_cast<Value*>(std::as_const(*this).find(path));
}

void Value::put(std::string_view path, Value value) {
  const auto [name, rest] = split_first(path);
  kind = Kind::map;
  Value* child = find(name);
  if (child == nullptr) {
    child = &children.emplace_back();
    child->origin = value.origin;
  }
  if (rest.empty()) {
    *child = std::move(value);
  } else {
    child->put(rest, std::move(value));
  }
  child->key = name;
}

void Value::erase(std::string_view path) {
  const std::size_t dot = path.rfind('.');
  const bool nested = dot != std::string_view::npos;
  if (Value* parent = nested ? find(path.substr(0, dot)) : this) {
    const std::string_view name = nested ? path.substr(dot + 1) : path;
    std::erase_if(parent->children, [&](const Value& child) { return child.key == name; });
  }
}

std::vector<Value> Value::as_items() const {
  return kind == Kind::list ? children : std::vector{*this};
}

void refuse(const Origin& origin, std::string_view path, std::string_view why) {
  throw InputError{
      fmt::format("{}: {}{}{}", origin.describe(), path, path.empty() ? "" : ": ", why)};
}

std::string no_effect_note(const Value& value, std::string_view path, std::string_view when) {
  return fmt::format("{}: {} has no effect {}", value.origin.describe(), path, when);
}

std::filesystem::path resolve_file(Value& value, std::string_view key,
                                   const std::filesystem::path& folder) {
  std::filesystem::path file = folder / value.text;
  std::error_code unreadable;
  if (!exists(file, unreadable)) {
    refuse(
        value.origin, key,
        fmt::format("there is no file {}; a path is relative to the scenario file", file.string()));
  }
  value.text = absolute(file).string();
  return file;
}

std::string join_path(std::string_view parent, std::string_view child) {
  return fmt::format("{}{}{}", parent, parent.empty() || child.empty() ? "" : ".", child);
}

}  // namespace fabricsim::scenarios
