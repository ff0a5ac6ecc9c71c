#include "scenarios/schema/named_models.h"

#include <fmt/format.h>

#include <algorithm>

#include "scenarios/schema/built_in_files.h"
#include "scenarios/schema/hugging_face.h"
#include "scenarios/schema/keys.h"
#include "scenarios/yaml/layers.h"

namespace fabricsim::scenarios {
namespace {

Value preset_keys(const Value& name, const std::string& path) {
  const std::string known = read_as(model_name_parser(), name, path);
  const BuiltInFile& file = *std::ranges::find(built_in_models(), known, &BuiltInFile::name);
  return parse_yaml(std::string{file.text}, Origin::of("model " + known, kFirstProfileLayer));
}

// Reads a file of a model's own keys, or else a Hugging Face configuration.
Value file_keys(const std::filesystem::path& path, const Value& own_keys,
                std::vector<std::string>& notes) {
  Value document = read_yaml_file(path);
  if (document.find("layers") == nullptr) {
    document = from_hugging_face(document, own_keys, notes);
  } else {
    constexpr std::string_view kPrefix = "model.";
    std::vector<std::string_view> paths;
    for (const std::string_view key : job_keys(JobKind::model).paths()) {
      if (key.starts_with(kPrefix) && key != "model.preset" && key != "model.file") {
        paths.push_back(key.substr(kPrefix.size()));
      }
    }
    check_keys(document, "", paths);
  }
  move_to_layer(document, kFirstProfileLayer);
  return document;
}

}  // namespace

ValueParser<std::string> model_name_parser() {
  std::vector<std::string_view> names;
  for (const BuiltInFile& file : built_in_models()) names.push_back(file.name);
  const ValueParser<std::size_t> position = position_among(names);
  return {position.description,
          [=](const Value& value) { return std::string{names[position.read(value)]}; },
          position.choices};
}

ModelSource expand_model(Value& model, const std::string& where,
                         const std::filesystem::path& folder) {
  spell_out_model(model);
  const Value* const preset = model.find("preset");
  Value* const file = model.find("file");
  if (preset == nullptr && file == nullptr) return {};
  const Value& named = file != nullptr ? *file : *preset;
  const std::string path = join_path(where, named.key);
  if (preset != nullptr && file != nullptr) {
    refuse(named.origin, path, "give either preset or file");
  }
  if (const Value* hidden = model.find("hidden");
      given(hidden) && hidden->origin.layer < named.origin.layer) {
    refuse(named.origin, path,
           fmt::format("would be hidden by the shape at {}; set {} as a whole",
                       hidden->origin.describe(), where));
  }
  ModelSource source;
  if (file != nullptr) {
    if (file->kind != Value::Kind::scalar || file->text.empty()) {
      refuse(file->origin, path, "expected one path");
    }
    source.file = resolve_file(*file, path, folder);
  }
  Value keys =
      source.file ? file_keys(*source.file, model, source.notes) : preset_keys(named, path);
  keys.key = model.key;
  overlay(keys, std::move(model));
  model = std::move(keys);
  return source;
}

}  // namespace fabricsim::scenarios
