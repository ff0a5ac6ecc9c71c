// Runs programs as a user would, in a folder of their own.
#pragma once

#include <filesystem>
#include <string>

namespace fabricsim::testing {

std::string read_file(const std::filesystem::path& path);

struct Finished {
  int status = 0;  // 128 and the signal's number if one ended it.
  std::string out;
  std::string err;
  double cpu_seconds = 0;
  double peak_mib = 0;
};

// A temporary folder.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  void write(const std::string& name, const std::string& text) const;
  [[nodiscard]] std::string read(const std::string& name) const { return read_file(path_ / name); }

  // Runs a line of shell there, with the program that was built on the PATH as `fabricsim` and the
  // examples' folder in $EXAMPLES.
  [[nodiscard]] Finished shell(const std::string& line) const;

 private:
  std::filesystem::path path_;
};

}  // namespace fabricsim::testing
