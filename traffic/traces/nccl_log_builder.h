// Makes an NcclLog of the facts that the text and the JSON of nccl-tests both give.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "sim/base/text_file.h"
#include "traffic/traces/nccl_log.h"

namespace fabricsim::traffic {

class NcclLogBuilder {
 public:
  // One size's results. The text is in lower case, and empty where the table lacks the column.
  struct Result {
    Bytes size;
    double count = 0;
    std::string_view type;
    std::string_view redop;
    std::string_view root;
    double microseconds = 0;
    double algbw = 0;
    double busbw = 0;
  };
  // The columns of the table, which differ between versions of nccl-tests.
  struct Columns {
    bool has_redop = true;
    bool has_root = true;
    bool has_cpu_time = false;  // With -C 1, the time is that of the launch.
  };

  Columns columns;

  // Takes the name of the test's program, such as all_reduce_perf.
  void name_test(std::string_view program);
  void add_rank(std::int64_t rank, std::string_view host, std::string_view group);
  void add_result(const Result& result, const FileLocation& place);

  [[nodiscard]] bool has_results() const { return !log_.rows.empty(); }
  // Returns the name of a test that is not simulated, and else nothing.
  [[nodiscard]] const std::string& unknown_test() const { return unknown_test_; }
  NcclLog finish() &&;

 private:
  [[nodiscard]] std::vector<Collective> candidates(const Result& result) const;

  NcclLog log_;
  std::optional<Collective> named_;
  std::string unknown_test_;
  std::set<std::int64_t> ranks_;
  std::set<std::string> hosts_;
  std::set<std::string> groups_;
  std::set<std::pair<std::string, std::string>> hosts_and_groups_;
  double fastest_ = 0;
};

// Reads the file that nccl-tests' option -J writes. Throws InputError.
NcclLogBuilder read_nccl_json(const TextFile& file);

}  // namespace fabricsim::traffic
