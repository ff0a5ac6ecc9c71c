// Usage: fabricsim_rank_benchmark SCENARIO RANKS [KEY=VALUE]...
// Runs a scenario on ranks that are threads, and prints the work and the mail of a window, from
// which docs/internals/performance.md projects. CPU times are by thread, so any number of cores
// will do.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <span>
#include <sstream>

#include "tests/support/scenario_text.h"
#include "tests/support/thread_ranks.h"

namespace fabricsim::testing {
namespace {

void print_rank_work(std::span<char*> words) {
  if (words.size() < 2 || std::stoul(words[1]) < 3) {
    throw std::runtime_error{
        "Usage: fabricsim_rank_benchmark SCENARIO RANKS [KEY=VALUE]...\nRANKS is at least 3."};
  }
  std::ostringstream yaml;
  yaml << std::ifstream{words[0]}.rdbuf();
  std::vector<RankWork> ranks;
  const scenarios::Outcome outcome =
      execute_on_ranks(make_plan(scenario(yaml.str(), {words.begin() + 2, words.end()})),
                       std::stoul(words[1]), {}, &ranks);

  const std::span followers = std::span{ranks}.subspan(1);
  const auto count = static_cast<double>(followers.size());
  double seconds = 0;
  double bytes = 0;
  for (const RankWork& rank : followers) {
    seconds += rank.cpu_seconds / count;
    bytes += rank.bytes / (count - 1);
  }
  const double windows = static_cast<double>(followers.front().messages) / (count - 1);
  fmt::print("windows                       {:.0f}\n", windows);
  fmt::print("data-packet hops              {}\n", outcome.results.totals.data_packet_hops);
  fmt::print("seconds of the leader         {:.3f}\n", ranks.front().cpu_seconds);
  fmt::print("seconds of a follower, mean   {:.3f}\n", seconds);
  fmt::print("seconds of a follower, most   {:.3f}\n",
             std::ranges::max(followers, {}, &RankWork::cpu_seconds).cpu_seconds);
  fmt::print("bytes that a rank mails, mean {:.0f}\n", bytes);
}

}  // namespace
}  // namespace fabricsim::testing

int main(int argc, char** argv) {
  try {
    fabricsim::testing::print_rank_work({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputs("\n", stderr);
    return 2;
  }
}
