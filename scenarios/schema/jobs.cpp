#include "scenarios/schema/jobs.h"

#include <fmt/format.h>

#include <memory>
#include <string_view>
#include <vector>

#include "scenarios/schema/keys.h"
#include "scenarios/schema/named_models.h"
#include "scenarios/schema/traffic_parsers.h"

namespace fabricsim::scenarios {
namespace {

using traffic::TraceFormat;

class JobReader {
 public:
  JobReader(Value& item, const std::string& where, const std::filesystem::path& folder)
      : item_{item}, where_{where}, folder_{folder} {}

  JobSpec read() && {
    const JobKind kind = find_kind();
    std::vector<std::string_view> paths = job_keys(kind).paths();
    // These keys select the other kinds of job. Listing them as valid points a user who misspelt
    // one to the right key.
    if (kind == JobKind::collective) paths.insert(paths.end(), {"model", "pattern", "file"});
    ModelSource source;
    if (kind == JobKind::model && has("model")) {
      source = expand_model(*item_.find("model"), join_path(where_, "model"), folder_);
    }
    check_keys(item_, where_, paths);
    spec_ = job_keys(kind).read(item_, where_);
    spec_.kind = kind;
    if (source.file) spec_.files.push_back(*source.file);
    spec_.notes = std::move(source.notes);
    if (kind == JobKind::model) check_model();
    if (!has("protocol") && spec_.algorithm != nullptr) spec_.protocol = traffic::Protocol::simple;
    if (kind == JobKind::collective) check_collective();
    if (kind == JobKind::pattern) check_pattern();
    if (has("file")) load_trace();
    if (spec_.algorithm != nullptr && spec_.algorithm->has_only_simple &&
        spec_.protocol.value_or(traffic::Protocol::simple) != traffic::Protocol::simple) {
      reject("protocol", fmt::format("{} has only the protocol simple", name_of(spec_.algorithm)));
    }
    return std::move(spec_);
  }

 private:
  [[nodiscard]] bool has(std::string_view key) const { return item_.find(key) != nullptr; }

  [[noreturn]] void reject(std::string_view key, std::string_view why) const {
    refuse(given(item_.find(key)) ? item_.find(key)->origin : item_.origin, join_path(where_, key),
           why);
  }
  void require(std::string_view key, std::string_view why) const {
    if (!has(key)) reject(key, fmt::format("is missing; {}", why));
  }
  // Tells the job's kind from its keys. For a trace, it also fills in the defaults of `format` and
  // `priority`.
  JobKind find_kind() {
    if (has("pattern")) return JobKind::pattern;
    if (has("model") || has("parallel")) return JobKind::model;
    if (!has("file") && !has("format")) return JobKind::collective;
    require("file", "a trace needs its path");
    if (!has("format")) {
      const auto guess = traffic::guess_trace_format(folder_ / path_value("file").text);
      if (!guess) {
        reject("format", "is missing, and the file's name does not tell; valid values: " +
                             trace_format_parser().description);
      }
      item_.put("format",
                Value::scalar(
                    std::string{traffic::kTraceFormatNames[static_cast<std::size_t>(*guess)]}, {}));
    }
    const TraceFormat format =
        read_as(trace_format_parser(), *item_.find("format"), join_path(where_, "format"));
    if (format == TraceFormat::htsim && !has("priority")) {
      item_.put("priority", Value::scalar(std::string{kDefaultPriority}, {}));
    }
    return lists_flows(format) ? JobKind::flow_trace : JobKind::program_trace;
  }

  // Returns the value of `key`, after checking that it is a single path.
  Value& path_value(std::string_view key) {
    Value& value = *item_.find(key);
    if (value.kind != Value::Kind::scalar || value.text.empty()) reject(key, "expected one path");
    return value;
  }

  std::filesystem::path file_at(std::string_view key) {
    return resolve_file(path_value(key), join_path(where_, key), folder_);
  }

  // A Chakra path may be a prefix of file names, so it need not exist. The result always has a
  // parent folder, in which the reader looks for the files.
  std::filesystem::path resolve_chakra_path() {
    Value& value = path_value("file");
    const std::filesystem::path path = folder_ / value.text;
    value.text = absolute(path).string();
    return path.has_parent_path() ? path : "." / path;
  }

  void check_collective() {
    const traffic::Collective collective = spec_.request.collective;
    if (spec_.algorithm == nullptr || spec_.algorithm->serves(collective)) return;
    std::string valid;
    for (const traffic::Algorithm* algorithm : traffic::named_algorithms()) {
      if (algorithm->serves(collective)) valid += fmt::format("{}, ", algorithm->key);
    }
    reject("algorithm", fmt::format("{} cannot carry out {}; valid values: {}auto",
                                    name_of(spec_.algorithm), name_of(collective), valid));
  }

  void check_model() const {
    const traffic::ModelShape& model = spec_.model.model;
    if (model.top_k > model.experts) {
      reject("model.top_k",
             fmt::format("({}) must be at most model.experts ({})", model.top_k, model.experts));
    }
    if (model.kv_heads || model.head_size || model.latent_kv) {
      require("model.heads", "model.kv_heads, model.head_size and model.latent need it");
    }
    if (model.latent_query || model.latent_rope > 0) {
      require("model.latent.kv", "latent attention needs it");
    }
    if (!model.heads) return;
    if (*model.heads % model.kv_heads.value_or(1) != 0) {
      reject("model.kv_heads", fmt::format("must divide model.heads ({})", *model.heads));
    }
    if (model.hidden % *model.heads != 0) {
      require("model.head_size", "model.heads does not divide model.hidden");
    }
  }

  void check_pattern() {
    using enum traffic::Pattern;
    traffic::PatternConfig& config = spec_.pattern;
    if (!uses_storage(config.pattern)) config.stripes = 1;
    if (config.pattern != poisson) {
      require("size", "only pattern: poisson takes sizes from a file");
      if (config.rounds > 1) require("interval", "give the time between the rounds' starts");
      return;
    }
    config.rounds = 1;
    require("load", "give each NIC's share of its rate, such as 45%");
    require("duration", "give the time for which flows arrive, such as 10ms");
    if (has("sizes")) config.sizes.emplace(spec_.files.emplace_back(file_at("sizes")));
  }

  void load_trace() {
    traffic::TraceOptions& options = spec_.trace_options;
    const bool is_chakra = options.format == TraceFormat::chakra;
    const bool is_msccl = options.format == TraceFormat::msccl;
    options.path = is_chakra ? resolve_chakra_path() : file_at("file");
    if (has("groups")) options.groups = file_at("groups");
    if (is_msccl) require("size", "an MSCCL file does not give the size of the buffer");
    if (is_msccl && !has("protocol")) spec_.protocol.reset();

    spec_.trace = std::make_shared<const traffic::Trace>(traffic::read_trace(options));
    spec_.files = spec_.trace->files;
    for (const std::string& note : spec_.trace->notes) {
      spec_.notes.push_back(fmt::format("{}: {}", options.path.string(), note));
    }
  }

  Value& item_;
  const std::string& where_;
  const std::filesystem::path& folder_;
  JobSpec spec_;
};

}  // namespace

JobSpec read_job(Value& item, const std::string& where, const std::filesystem::path& folder) {
  return JobReader{item, where, folder}.read();
}

}  // namespace fabricsim::scenarios
