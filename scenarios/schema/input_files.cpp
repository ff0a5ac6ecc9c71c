#include "scenarios/schema/input_files.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "scenarios/schema/identity.h"

namespace fabricsim::scenarios {
namespace {

namespace fs = std::filesystem;

class Namer {
 public:
  explicit Namer(const Scenario& scenario) {
    for (const fs::path& file : scenario.input_files()) {
      sources_.insert(absolute(file).lexically_normal());
    }
  }

  std::string name_of(const fs::path& path) {
    const auto [entry, is_new] = names_.try_emplace(path);
    if (!is_new) return entry->second;
    if (sources_.contains(path)) {
      // A profile's file is told from a built-in profile by its dot.
      entry->second = unused(path.filename().string() + (path.has_extension() ? "" : ".txt"));
      files_.push_back({entry->second, path});
      return entry->second;
    }
    // A Chakra trace is a folder, or a prefix of the names in one.
    const bool is_folder = is_directory(path);
    const fs::path folder = (is_folder ? path / "" : path).parent_path();
    const fs::path name = unused("trace");
    for (const fs::path& source : sources_) {
      if (source.parent_path() == folder) files_.push_back({name / source.filename(), source});
    }
    return entry->second = is_folder ? name : name / path.filename();
  }

  std::vector<InputFile> take_files() { return std::move(files_); }

 private:
  std::string unused(const std::string& wanted) {
    std::string name = wanted;
    for (int number = 2; !taken_.insert(name).second; ++number) {
      name = fmt::format("{}-{}", number, wanted);
    }
    return name;
  }

  std::set<fs::path> sources_;
  std::map<fs::path, std::string> names_;
  std::set<std::string> taken_{"scenario.yaml"};
  std::vector<InputFile> files_;
};

}  // namespace

void for_each_path(Value& document, const std::function<void(Value&)>& visit) {
  const bool is_profile = document.key == "profile";
  if (document.kind == Value::Kind::map ||
      (!is_profile && text_kind_of(document) != TextKind::path)) {
    for (Value& child : document.children) for_each_path(child, visit);
    return;
  }
  for (Value& item : document.kind == Value::Kind::list ? std::span{document.children}
                                                        : std::span{&document, 1}) {
    if (!is_profile || item.text.find_first_of("./") != std::string::npos) visit(item);
  }
}

std::vector<InputFile> name_input_files(const Scenario& scenario, Value& document) {
  Namer namer{scenario};
  for_each_path(document, [&](Value& value) {
    value.text = namer.name_of(fs::path{value.text}.lexically_normal());
  });
  return namer.take_files();
}

}  // namespace fabricsim::scenarios
