// A run's input files, as its result file names and carries them (docs/reference/results.md).
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scenarios/run/tables.h"

namespace fabricsim::tools {

// Returns the tables for a result file that will be written to `result`. Without inputs there are
// none.
std::vector<scenarios::NamedTable> input_tables(std::span<const scenarios::InputFile> inputs,
                                                const std::filesystem::path& result);

struct StoredInput {
  std::string name;
  std::int64_t size = 0;
  std::int64_t crc32 = 0;
  std::string found_at;  // Relative to the result file's folder. It is empty unless that is near.
  std::optional<std::string> content;

  // Returns text such as "cables.csv (12 KiB, CRC-32 0a1b2c3d)".
  [[nodiscard]] std::string describe() const;
};

// This and the next throw InputError.
std::vector<StoredInput> read_inputs(const std::filesystem::path& result);

struct RunnableScenario {
  std::string yaml;     // Its paths are absolute.
  std::string missing;  // Says which input is lacking, and where to put it. It is empty if none is.
};
// Returns a result file's scenario. It uses the inputs where they lay, if they are unchanged. Else
// it writes those that the file carries into a folder beside it.
RunnableScenario runnable_scenario(const std::filesystem::path& result);
// Returns the same as a document, and throws InputError if an input is missing.
scenarios::Value runnable_document(const std::filesystem::path& result);

}  // namespace fabricsim::tools
