#include "tools/store/atomic_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <memory>
#include <system_error>

#include "sim/base/input_error.h"

namespace fabricsim::tools {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryPrefix = ".fabricsim-";

std::string temporary_prefix(int process) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}{}-{}-", kTemporaryPrefix, host.data(), process);
}

// Owns a temporary file beside the target, and removes it unless commit() has renamed it.
class TemporaryFile {
 public:
  // A symbolic link is resolved first, so that its target is replaced and the link survives.
  explicit TemporaryFile(const fs::path& path)
      : given_path_{path}, target_{fs::weakly_canonical(fs::absolute(path))} {
    if (fs::exists(target_) && !fs::is_regular_file(target_)) {
      throw InputError{given_path_.string() + ": is not a regular file; name a file to write"};
    }
    // The file is created exclusively, since an earlier process may have had the same id.
    for (int attempt = 0; !file_; ++attempt) {
      name_ = target_.parent_path() / fmt::format("{}{}.tmp", temporary_prefix(getpid()), attempt);
      file_.reset(std::fopen(name_.c_str(), "wbx"));
      require(file_ || errno == EEXIST);
    }
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    if (!name_.empty()) unlink(name_.c_str());
  }

  void commit(std::string_view bytes, Fsync wait) {
    require(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
    require(std::fflush(file_.get()) == 0 &&
            (wait == Fsync::skip || fsync(fileno(file_.get())) == 0));
    // A network file system may report a full disk only here.
    require(std::fclose(file_.release()) == 0);
    require(std::rename(name_.c_str(), target_.c_str()) == 0);
    name_.clear();
  }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void require(bool succeeded) const {
    if (!succeeded) {
      throw std::system_error{errno, std::generic_category(),
                              "cannot write " + given_path_.string()};
    }
  }

  fs::path given_path_;
  fs::path target_;
  fs::path name_;
  std::unique_ptr<std::FILE, Closer> file_;
};

}  // namespace

void check_writable(const fs::path& path) { const TemporaryFile probe{path}; }

void remove_temporary_files(const fs::path& folder, std::optional<int> process) {
  const std::string prefix = process ? temporary_prefix(*process) : std::string{kTemporaryPrefix};
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours{24};
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator{folder, gone}) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix) || !name.ends_with(".tmp")) continue;
    if (const auto written = entry.last_write_time(gone);
        process || (!gone && written < long_ago)) {
      fs::remove(entry, gone);
    }
  }
}

void write_atomically(const fs::path& path, std::string_view bytes, Fsync wait) {
  TemporaryFile{path}.commit(bytes, wait);
}

}  // namespace fabricsim::tools
