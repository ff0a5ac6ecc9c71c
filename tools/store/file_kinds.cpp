#include "tools/store/file_kinds.h"

#include <fmt/format.h>

#include <array>
#include <fstream>
#include <optional>

#include "scenarios/yaml/document.h"
#include "sim/base/input_error.h"
#include "tools/store/atomic_file.h"
#include "tools/store/hdf5.h"

namespace fabricsim::tools {
namespace {

// The names are in the order of FileKind.
constexpr std::array kFileKindNames{
    "a run's results", "a study's results", "a study's list of runs",
    "a report",        "a scenario",        "a fitted profile"};

std::optional<FileKind> kind_of_hdf5_file(const std::filesystem::path& path) {
  try {
    const hdf5::Handle file = hdf5::open_file(path);
    if (!hdf5::has_attribute(file, "format_version")) return std::nullopt;
    if (hdf5::has_attribute(file, "varied_keys")) return FileKind::study;
    return hdf5::has_attribute(file, "digest") ? std::optional{FileKind::run} : std::nullopt;
  } catch (const hdf5::Error&) {
    return std::nullopt;
  }
}

bool is_scenario(const std::filesystem::path& path) {
  try {
    return scenarios::read_yaml_file(path).find("fabric") != nullptr;
  } catch (const InputError&) {
    return false;
  }
}

// Returns nothing for a file that is none of fabricsim's kinds.
std::optional<FileKind> kind_of_file(const std::filesystem::path& path) {
  if (hdf5::is_hdf5_file(path)) return kind_of_hdf5_file(path);
  std::string head(1 << 16, '\0');
  head.resize(std::ifstream{path, std::ios::binary}.read(head.data(), std::ssize(head)).gcount());
  if (head.starts_with("<!doctype html>") &&
      head.find("<title>fabricsim report</title>") != std::string::npos) {
    return FileKind::report;
  }
  if (head.starts_with("file,") && head.find(",seed,digest,cause") < head.find('\n')) {
    return FileKind::run_index;
  }
  if (head.starts_with(kFittedProfileTitle)) return FileKind::fitted_profile;
  return is_scenario(path) ? std::optional{FileKind::scenario} : std::nullopt;
}

}  // namespace

void check_replaceable(const std::filesystem::path& path, FileKind kind) {
  std::error_code missing;
  if (is_regular_file(path, missing) && file_size(path) > 0) {
    if (const std::optional<FileKind> found = kind_of_file(path); found != kind) {
      const auto name = [](FileKind each) {
        return kFileKindNames[static_cast<std::size_t>(each)];
      };
      throw InputError{fmt::format(
          "{}: {}, and would be replaced by {}; name another file, or remove it", path.string(),
          found ? fmt::format("holds {}", name(*found)) : "holds something else", name(kind))};
    }
  }
  check_writable(path);
}

bool is_finished_run(const std::filesystem::path& path) {
  return hdf5::is_hdf5_file(path) && kind_of_hdf5_file(path) == FileKind::run &&
         hdf5::read_number_attribute(hdf5::open_file(path), "completed") != 0;
}

}  // namespace fabricsim::tools
