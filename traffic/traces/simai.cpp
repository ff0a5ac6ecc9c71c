// Reads SimAI and AICB workloads: one table of layers, which every GPU runs forward, then backward.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/numbers.h"
#include "traffic/job_error.h"
#include "traffic/traces/trace.h"

namespace fabricsim::traffic {
namespace {

// A rank's groups, in the order in which program_for_ranks() adds them.
enum SimaiGroup : std::uint8_t {
  kTensorGroup,
  kDataGroup,
  kExpertGroup,
  kExpertDataGroup,
  kStageGroup
};

struct Phase {
  Time compute;
  std::optional<CollectiveCall> join;
};

struct Layer {
  Phase forward;
  Phase input_gradient;
  Phase weight_gradient;
  Time update;
  std::size_t line = 0;
};

struct Header {
  std::string policy;
  std::map<std::string, std::int64_t, std::less<>> numbers;
  std::map<std::string, std::set<std::size_t>, std::less<>> lists;  // Each lists row numbers.

  [[nodiscard]] Rank degree(std::string_view key) const {
    const auto found = numbers.find(key);
    return found == numbers.end() ? 1 : static_cast<Rank>(found->second);
  }
};

constexpr std::string_view kTensorKey = "model_parallel_npu_group";
constexpr std::int64_t kMostRows = kMaxTasks / 10;

Header read_header(const Lines& lines) {
  const FileLocation& place = lines.place();
  std::string text = lower_case(lines.text());
  std::ranges::replace(text, ':', ' ');
  const std::vector<std::string_view> words = split_words(text);
  Header header;
  header.policy = words.empty() ? "" : words.front();
  if (!is_among(header.policy,
                "micro data model hybrid_transformer hybrid_transformer_fwd_in_bckwd "
                "hybrid_data_model hybrid_model_data hybrid_customized")) {
    place.refuse(
        fmt::format("unknown policy {}; a SimAI workload begins with "
                    "HYBRID_TRANSFORMER_FWD_IN_BCKWD, HYBRID_TRANSFORMER, HYBRID_DATA_MODEL, "
                    "HYBRID_MODEL_DATA, HYBRID_CUSTOMIZED, DATA, MODEL or MICRO",
                    excerpt(split_words(lines.text()).front())));
  }
  for (std::size_t at = 1; at < words.size();) {
    const std::string_view word = words[at++];
    const std::string key{word == "expert_parallel_npu_group" ? "ep" : word};
    const auto next = [&] { return at < words.size() ? words[at++] : ""; };
    if (is_among(key, "checkpoints checkpoint_initiates")) {
      for (std::int64_t left = parse_count(next(), key, 0, kMostRows, place); left > 0; --left) {
        header.lists[key].insert(parse_count(next(), "a row of " + key, 0, kMostRows, place));
      }
    } else if (key == "pp_comm") {
      parse_number(next(), key, kLargestMessage.real(), place);
    } else if (key == "mode") {
      // AICB's inference workloads have mode 1. Their rows already leave the backward pass empty.
      parse_count(next(), key, 0, 1, place);
    } else if (key == kTensorKey || is_among(key, "ep pp vpp ga all_gpus")) {
      header.numbers[key] =
          parse_count(next(), key, is_among(key, "vpp ga") ? 0 : 1, kMaxRanks, place);
    } else {
      place.refuse(
          fmt::format("unknown key {}; valid keys: model_parallel_NPU_group, ep, "
                      "expert_parallel_NPU_group, pp, vpp, ga, "
                      "all_gpus, mode, pp_comm, checkpoints, checkpoint_initiates",
                      excerpt(key)));
    }
  }
  if (header.policy.starts_with("hybrid") && !header.numbers.contains(kTensorKey)) {
    place.refuse("a hybrid policy needs the tensor groups' size, as model_parallel_NPU_group: 8");
  }
  return header;
}

Time parse_nanoseconds(std::string_view word, const FileLocation& place) {
  return Time{std::llround(1000 * parse_number(word, "the time in ns", kDay.real() / 1000, place))};
}

// Reads `fields`: a compute time, an operation and a size. An operation with no _EP or _DP_EP
// suffix runs in the group that `seat` selects.
Phase read_phase(std::span<const std::string_view> fields, SimaiGroup membership,
                 const FileLocation& place, Trace::Counts& counts) {
  Phase phase{.compute = parse_nanoseconds(fields[0], place), .join = {}};
  counts.compute_ps += phase.compute.real();
  const Bytes size{parse_count(fields[2], "the size in bytes", 0, kLargestMessage.count(), place)};
  const std::string operation = lower_case(fields[1]);
  if (operation == "none") return phase;
  std::string_view suffix = operation;
  const std::string_view name = take_until(suffix, '_');
  for (const Collective collective :
       {Collective::allreduce, Collective::allgather, Collective::reducescatter,
        Collective::alltoall, Collective::broadcast}) {
    if (name != lower_case(name_of(collective)) ||
        !(suffix.empty() || is_among(suffix, "ep dp_ep"))) {
      continue;
    }
    if (!suffix.empty()) membership = suffix == "ep" ? kExpertGroup : kExpertDataGroup;
    counts.add_operation(size);
    if (size > Bytes{}) {
      phase.join = CollectiveCall{.request = {.collective = collective, .size = size},
                                  .membership = membership};
    }
    return phase;
  }
  place.refuse(
      fmt::format("unknown operation {}; valid operations: NONE, ALLREDUCE, ALLGATHER, "
                  "REDUCESCATTER, ALLTOALL, BROADCAST, each also with _EP or _DP_EP",
                  excerpt(fields[1])));
}

Layer read_layer(const Lines& lines, const Header& header, Trace::Counts& counts) {
  const std::vector<std::string_view> words = split_words(lines.text());
  const std::size_t expected = header.policy == "hybrid_customized" ? 13 : 12;
  const FileLocation& place = lines.place();
  if (words.size() != expected) {
    place.refuse(
        fmt::format("has {} fields; expected {}: a name, -1, three times a compute time, an "
                    "operation and a size, and the update time",
                    words.size(), expected));
  }
  const std::string policy = expected == 13 ? lower_case(words.back()) : header.policy;
  const bool whole_stage = is_among(policy, "data model");
  if (!whole_stage && policy != "micro" && !policy.starts_with("hybrid")) {
    place.refuse(fmt::format("unknown policy {}; valid policies: DATA, MODEL, MICRO, HYBRID_...",
                             excerpt(words.back())));
  }
  const auto phase = [&](std::size_t first, SimaiGroup membership) {
    return read_phase(std::span{words}.subspan(first, 3), whole_stage ? kStageGroup : membership,
                      place, counts);
  };
  return {.forward = phase(2, kTensorGroup),
          .input_gradient = phase(5, kTensorGroup),
          .weight_gradient = phase(8, kDataGroup),
          .update = parse_nanoseconds(words[11], place),
          .line = place.line};
}

class PassWriter {
 public:
  explicit PassWriter(const std::string& file) : script_{file + ":"} {}

  Script write(std::span<const Layer> layers, Header header, const FileLocation& place) && {
    for (const Layer& layer : layers) run(layer, layer.forward);
    const std::set<std::size_t>& checkpoints = header.lists["checkpoints"];
    for (std::size_t row = layers.size(); row-- > 0;) {
      // Activations that were not kept are computed again, from the checkpoint before.
      if (header.lists["checkpoint_initiates"].contains(row)) {
        const auto after = checkpoints.upper_bound(row);
        if (after == checkpoints.begin()) {
          place.refuse(fmt::format(
              "row {} is in checkpoint_initiates, but no checkpoint comes before it", row));
        }
        for (std::size_t again = *std::prev(after); again < row; ++again) {
          run(layers[again], layers[again].forward);
        }
      }
      run(layers[row], layers[row].input_gradient);
      run_weight_gradient(layers[row]);
      if (script_.tasks().size() > kMaxTasks) {
        place.refuse(fmt::format("a trace may have {} operations", kMaxTasks));
      }
    }
    script_.seal();
    return std::move(script_);
  }

 private:
  TaskId add(const Task& task, std::optional<TaskId> after) {
    const TaskId id = script_.add(task);
    if (after) script_.add({.from = *after, .to = id});
    return id;
  }

  void run(const Layer& layer, const Phase& phase) {
    last_ = add({.action = Compute{.duration = phase.compute}, .origin = layer.line}, last_);
    if (phase.join) last_ = add({.action = *phase.join, .origin = layer.line}, last_);
  }

  // Adds a layer's weight gradient. Its collective, and the update after that, overlap with the
  // rows that follow.
  void run_weight_gradient(const Layer& layer) {
    run(layer, {.compute = layer.weight_gradient.compute, .join = {}});
    if (!layer.weight_gradient.join) return;
    const TaskId join = add({.action = *layer.weight_gradient.join, .origin = layer.line}, last_);
    add({.action = Compute{.duration = layer.update, .stream = 1}, .origin = layer.line}, join);
  }

  Script script_;
  std::optional<TaskId> last_;
};

std::shared_ptr<const Program> program_for_ranks(const Script& script, const Header& header,
                                                 Rank ranks) {
  const Rank tensor = header.degree(kTensorKey);
  const Rank expert = header.degree("ep");
  const Rank stages = header.degree("pp");
  if (ranks % (std::uint64_t{tensor} * expert * stages) != 0) {
    throw JobError{
        fmt::format("its {} GPUs are no multiple of the workload's model_parallel_NPU_group x ep x "
                    "pp, which is {} x {} x {}",
                    ranks, tensor, expert, stages)};
  }
  Program program{
      .scripts = {script}, .rank_setups = std::vector<Program::RankSetup>(ranks), .groups = {}};
  const Rank data = ranks / stages / tensor;
  program.add_strided_groups("tensor", tensor, 1);
  program.add_strided_groups("data", data, tensor);
  program.add_strided_groups("expert", expert, tensor);
  program.add_strided_groups("expert data", data / expert, tensor * expert);
  program.add_strided_groups("all", ranks / stages, 1);
  return std::make_shared<const Program>(std::move(program));
}

}  // namespace

Trace read_simai_workload(const TraceOptions& options) {
  const TextFile file = load_text(options.path);
  Lines lines{file};
  if (!lines.next()) file.whole().refuse("has only comments");
  const FileLocation first_line = lines.place();
  const Header header = read_header(lines);
  if (!lines.next()) file.whole().refuse("ends before the number of rows");
  const FileLocation count_line = lines.place();
  const std::int64_t rows =
      parse_count(lines.text(), "the number of rows", 1, kMostRows, count_line);

  Trace trace;
  std::vector<Layer> layers;
  while (lines.next()) {
    if (std::ssize(layers) == rows) {
      lines.place().refuse(
          fmt::format("is a row too many: line {} counts {}", count_line.line, rows));
    }
    layers.push_back(read_layer(lines, header, trace.counts));
  }
  if (std::ssize(layers) < rows) {
    count_line.refuse(fmt::format("counts {} rows, but the file has {}", rows, layers.size()));
  }
  for (const auto& [key, listed] : header.lists) {
    if (*listed.rbegin() >= layers.size()) {
      first_line.refuse(
          fmt::format("{} has row {}; valid rows: 0 to {}", key, *listed.rbegin(), rows - 1));
    }
  }
  trace.counts.details = {{"rows", rows}};
  if (header.numbers.contains("all_gpus")) trace.ranks = header.degree("all_gpus");
  if (header.degree("pp") > 1) {
    trace.notes.emplace_back(
        "every pipeline stage runs the rows at once, with no pipeline traffic or bubble, as the "
        "rows describe one stage");
  }
  trace.program = [script = PassWriter{file.name}.write(layers, header, first_line),
                   header](Rank ranks) { return program_for_ranks(script, header, ranks); };
  return trace;
}

}  // namespace fabricsim::traffic
