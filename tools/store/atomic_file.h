// Writes a file whole or not at all. Failures throw std::system_error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace fabricsim::tools {

// Throws if write_atomically() could not create its file, so that no long run is wasted.
void check_writable(const std::filesystem::path& path);

// Removes the temporary files that killed writers left in `folder`: those of `process` on this
// machine, or, if that is unset, all that are more than a day old.
void remove_temporary_files(const std::filesystem::path& folder, std::optional<int> process = {});

// Says whether to fsync the file. Without that, a power cut may truncate it, so skip it only for a
// new file whose reader detects truncation.
enum class Fsync : std::uint8_t { wait, skip };

// Any existing file at `path` stays unchanged until the new one is complete.
void write_atomically(const std::filesystem::path& path, std::string_view bytes,
                      Fsync wait = Fsync::wait);

}  // namespace fabricsim::tools
