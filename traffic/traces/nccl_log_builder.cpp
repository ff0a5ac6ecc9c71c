#include "traffic/traces/nccl_log_builder.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>

namespace fabricsim::traffic {

void NcclLogBuilder::name_test(std::string_view program) {
  const std::string file = lower_case(std::filesystem::path{program}.filename().string());
  std::string name = file.substr(0, file.find("_perf"));
  std::erase(name, '_');
  const auto found = std::ranges::find(kPublicCollectiveNames, name, lower_case);
  if (found != kPublicCollectiveNames.end()) {
    named_ = static_cast<Collective>(found - kPublicCollectiveNames.begin());
  } else {
    unknown_test_ = file;
  }
}

void NcclLogBuilder::add_rank(std::int64_t rank, std::string_view host, std::string_view group) {
  if (!ranks_.insert(rank).second) return;
  hosts_.emplace(host);
  log_.has_group_within_host |= !hosts_and_groups_.emplace(host, group).second;
  if (!group.empty()) groups_.emplace(group);
}

void NcclLogBuilder::add_result(const Result& result, const FileLocation& place) {
  constexpr double kLastDigit = 0.01;
  if (result.size == Bytes{}) return;
  const double algbw = result.algbw;
  double time = result.microseconds;
  if (columns.has_cpu_time) {
    // The transfer's time then shows only in algbw, whose two decimals must give it within 1%.
    if (algbw < 50 * kLastDigit) return;
    time = result.size.real() / algbw / 1000;
  }
  if (time == 0 ||
      std::abs((result.size.real() / time / 1000) - algbw) > kLastDigit + (0.05 * algbw)) {
    place.refuse("its algbw is not its size divided by its time");
  }
  log_.rows.push_back({.size = result.size, .microseconds = time});
  if (algbw < fastest_) return;
  fastest_ = algbw;
  log_.bus_ratio = result.busbw / std::max(algbw, kLastDigit);
  log_.bus_ratio_error = (algbw < 1000 ? 2 : 20) * kLastDigit / std::max(algbw, kLastDigit / 100);
  log_.collectives = candidates(result);
}

// Returns the collectives that could have given this result.
std::vector<Collective> NcclLogBuilder::candidates(const Result& result) const {
  using enum Collective;
  const std::map<std::string_view, double> widths{{"double", 8}, {"int64", 8},   {"uint64", 8},
                                                  {"float", 4},  {"int32", 4},   {"uint32", 4},
                                                  {"half", 2},   {"bfloat16", 2}};
  const double width = widths.contains(result.type) ? widths.at(result.type) : 1;
  const bool counts_one_part = result.count * width < result.size.real();
  const bool reduces = !result.redop.empty() && result.redop != "none";
  if (!result.root.empty() && is_digit(result.root.front())) {
    return counts_one_part ? std::vector{gather, scatter}
                           : std::vector{reduces ? reduce : broadcast};
  }
  if (!counts_one_part) {
    return log_.bus_ratio > 1.2 ? std::vector{allreduce} : std::vector{allreduce, sendrecv};
  }
  if (reduces) return {reducescatter};
  // In versions of nccl-tests with no root column, only AllToAll has a redop column.
  if (columns.has_root) return {allgather, alltoall};
  return {columns.has_redop ? alltoall : allgather};
}

NcclLog NcclLogBuilder::finish() && {
  if (!ranks_.empty()) {
    log_.ranks = *ranks_.rbegin() + 1;
    if (log_.ranks == std::ssize(ranks_)) log_.hosts = std::ssize(hosts_);
  }
  if (named_) log_.collectives = {*named_};
  log_.names_its_test = named_.has_value();
  log_.groups = std::max<std::int64_t>(1, std::ssize(groups_));
  return std::move(log_);
}

}  // namespace fabricsim::traffic
