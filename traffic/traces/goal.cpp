// Reads GOAL schedules, in LogGOPSim's text form.
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/base/numbers.h"
#include "traffic/programs/checks.h"
#include "traffic/traces/trace.h"

namespace fabricsim::traffic {
namespace {

// Removes comments but keeps their line breaks, and puts spaces around braces and colons.
void prepare_for_splitting(TextFile& file) {
  std::string text;
  for (std::string_view rest = file.text; !rest.empty();) {
    std::size_t taken = 1;
    if (rest.starts_with("//")) {
      taken = std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      const std::size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) {
        FileLocation{.file = file.name,
                     .line = static_cast<std::size_t>(std::ranges::count(text, '\n') + 1)}
            .refuse("this comment has no end");
      }
      taken = end + 2;
      text.append(std::ranges::count(rest.substr(0, taken), '\n'), '\n') += ' ';
    } else if (contains("{}:", rest.substr(0, 1))) {
      text += {' ', rest.front(), ' '};
    } else {
      text += rest.front();
    }
    rest.remove_prefix(taken);
  }
  file.text = std::move(text);
}

class GoalReader {
 public:
  explicit GoalReader(const TextFile& file) : lines_{file}, whole_{file.whole()} {}

  Trace read() && {
    while (lines_.next()) {
      const std::vector<std::string_view> words = lines_.words();
      for (rest_ = words; !rest_.empty();) read_statement();
    }
    if (rank_) {
      whole_.refuse(
          fmt::format("the block of rank {} has no closing brace; is the file cut short?", *rank_));
    }
    if (ranks_ == 0) whole_.refuse("has no num_ranks");
    Program program;
    for (Rank rank = 0; rank < ranks_; ++rank) {
      if (!scripts_.contains(rank)) {
        whole_.refuse(fmt::format(
            "rank {0} is missing; an idle rank needs an empty block: rank {0} {{ }}", rank));
      }
      program.scripts.push_back(std::move(scripts_[rank]));
      program.rank_setups.push_back({.script = rank});
    }
    check_program(program, whole_.file);
    trace_.counts.details = {{"sends", trace_.counts.operations},
                             {"receives", receives_},
                             {"calcs", calcs_},
                             {"dependencies", dependencies_}};
    trace_.set_program(std::move(program));
    return std::move(trace_);
  }

 private:
  struct Dependency {
    std::string_view waiter;
    std::string_view awaited;
    bool on_start;
    FileLocation place;
  };

  [[noreturn]] void refuse(std::string_view why) const { lines_.place().refuse(why); }

  std::string_view take(std::string_view what) {
    if (rest_.empty()) refuse(fmt::format("the line ends where {} should be", what));
    const std::string_view word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }
  [[nodiscard]] bool next_is(std::string_view word, std::size_t ahead = 0) const {
    return ahead < rest_.size() && lower_case(rest_[ahead]) == word;
  }
  bool accept(std::string_view word) { return next_is(word) && !take(word).empty(); }
  void expect(std::string_view word) {
    if (!accept(word)) {
      refuse(fmt::format("expected '{}', not {}", word, excerpt(take(excerpt(word)))));
    }
  }
  std::int64_t take_count(std::string_view what, std::int64_t least, std::int64_t most) {
    return parse_count(take(what), what, least, most, lines_.place());
  }

  void read_statement() {
    if (ranks_ == 0) {
      expect("num_ranks");
      ranks_ = static_cast<Rank>(take_count("num_ranks", 1, kMaxRanks));
    } else if (!rank_) {
      expect("rank");
      rank_ = take_count("the rank", 0, ranks_ - 1);
      const auto [entry, is_new] = scripts_.try_emplace(*rank_, fmt::format("{}:", whole_.file));
      if (!is_new) refuse(fmt::format("rank {} has a second block", *rank_));
      script_ = &entry->second;
      awaits_brace_ = true;
    } else if (std::exchange(awaits_brace_, false)) {
      expect("{");
    } else if (accept("}")) {
      close_block();
    } else if (next_is("requires", 1) || next_is("irequires", 1)) {
      const bool on_start = next_is("irequires", 1);
      const std::string_view waiter = take("a label");
      take("requires");
      block_dependencies_.push_back({.waiter = waiter,
                                     .awaited = take("a label"),
                                     .on_start = on_start,
                                     .place = lines_.place()});
    } else {
      read_task();
    }
  }

  void read_task() {
    if (std::cmp_greater(++tasks_, kMaxTasks)) {
      refuse(fmt::format("a trace may have {} operations", kMaxTasks));
    }
    if (next_is(":", 1)) {
      const std::string_view label = take("a label");
      if (!labels_.try_emplace(label, script_->tasks().size()).second) {
        refuse("this rank already has the label " + excerpt(label));
      }
      expect(":");
    }
    Task task{.action = {}, .origin = lines_.place().line};
    if (accept("calc")) {
      const Time duration = 1_ns * take_count("the time in ns", 0, kDay.count() / 1000);
      task.action = Compute{.duration = duration, .stream = read_options(0).cpu};
      trace_.counts.compute_ps += duration.real();
      ++calcs_;
    } else if (accept("send")) {
      const Bytes size = take_size();
      expect("to");
      task.action = Send{.size = size, .to = take_peer(0), .tag = read_options(0).tag};
      trace_.counts.add_operation(size);
    } else if (accept("recv")) {
      take_size();
      expect("from");
      task.action = Receive{.from = take_peer(-1), .tag = read_options(kAnyTag).tag};
      ++receives_;
    } else {
      refuse(fmt::format(
          "unknown operation {}; valid operations: send, recv, calc, requires, irequires",
          excerpt(take("an operation"))));
    }
    script_->add(task);
  }

  Bytes take_size() {
    std::string_view word = take("a size");
    if (word.ends_with('b') || word.ends_with('B')) {
      word.remove_suffix(1);
    } else {
      accept("b");
    }
    return Bytes{
        parse_count(word, "the size in bytes", 0, kLargestMessage.count(), lines_.place())};
  }

  // Reads a peer's rank. A receive passes -1 as `least`, and a -1 in the file becomes kAnyRank.
  Rank take_peer(std::int64_t least) {
    const auto peer =
        static_cast<Rank>(take_count("the peer's rank", least, std::int64_t{ranks_} - 1));
    if (peer == rank_) refuse("the peer is the rank itself");
    return peer;
  }

  struct Options {
    std::int64_t tag = 0;
    std::uint32_t cpu = 0;
  };
  Options read_options(std::int64_t least_tag) {
    constexpr std::int64_t kLargestTag = std::int64_t{1} << 53;
    constexpr std::int64_t kMostUnits = 65'535;
    Options options;
    while (!rest_.empty() && !next_is("}")) {
      if (accept("tag")) {
        options.tag = take_count("the tag", least_tag, kLargestTag);
      } else if (accept("cpu")) {
        options.cpu = static_cast<std::uint32_t>(take_count("the cpu", 0, kMostUnits));
      } else if (accept("nic")) {
        if (take_count("the nic", 0, kMostUnits) > 0) {
          trace_.notes = {"a rank has one NIC, so the option nic has no effect"};
        }
      } else {
        refuse(
            fmt::format("unknown option {}; valid options: tag, cpu, nic", excerpt(rest_.front())));
      }
    }
    return options;
  }

  void close_block() {
    for (const Dependency& dependency : block_dependencies_) {
      for (const std::string_view label : {dependency.waiter, dependency.awaited}) {
        if (!labels_.contains(label)) {
          dependency.place.refuse("this rank has no label " + excerpt(label));
        }
      }
      script_->add({.from = labels_[dependency.awaited],
                    .to = labels_[dependency.waiter],
                    .on_start = dependency.on_start});
    }
    script_->seal();
    dependencies_ += std::ssize(block_dependencies_);
    block_dependencies_.clear();
    labels_ = decltype(labels_){};
    rank_.reset();
  }

  Lines lines_;
  FileLocation whole_;
  std::span<const std::string_view> rest_;  // The words left on the current line.
  Trace trace_;
  Rank ranks_ = 0;
  std::map<Rank, Script> scripts_;

  // These describe the rank whose block is being read.
  std::optional<Rank> rank_;
  Script* script_ = nullptr;
  bool awaits_brace_ = false;
  std::unordered_map<std::string_view, TaskId> labels_;
  std::vector<Dependency> block_dependencies_;

  std::int64_t tasks_ = 0;
  std::int64_t receives_ = 0;
  std::int64_t calcs_ = 0;
  std::int64_t dependencies_ = 0;
};

}  // namespace

Trace read_goal(const TraceOptions& options) {
  if (options.path.extension() == ".bin") {
    FileLocation{.file = options.path.native()}.refuse(
        "is GOAL in compiled form; give the text from which txt2bin made it");
  }
  TextFile file = load_text(options.path);
  prepare_for_splitting(file);
  return GoalReader{file}.read();
}

}  // namespace fabricsim::traffic
