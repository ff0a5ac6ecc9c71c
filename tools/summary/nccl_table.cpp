#include "tools/summary/nccl_table.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "tools/summary/job_summary.h"

namespace fabricsim::tools {
namespace {

using traffic::Collective;

constexpr std::int64_t kFloatBytes = 4;

double in_microseconds(Time time) { return time.real() / (1_us).real(); }

// Formats `value` with as many decimals as fit in `width`, up to two.
std::string fixed_width(double value, std::size_t width) {
  for (const int decimals : {2, 1}) {
    if (std::string text = fmt::format("{:{}.{}f}", value, width, decimals); text.size() == width) {
      return text;
    }
  }
  return fmt::format("{:{}.0f}", value, width);
}

// Returns the relative error of the simulated busbw against the measured one.
double busbw_error(const SizeResult& result) {
  return (result.measured.value_or(result.time).real() / result.time.real()) - 1;
}

double mean_absolute_error(std::span<const SizeResult> results) {
  double sum = 0;
  for (const SizeResult& result : results) sum += std::abs(busbw_error(result));
  return sum / static_cast<double>(results.size());
}

double unfitted_error(std::span<const SizeResult> results) {
  std::vector<SizeResult> unfitted{results.begin(), results.end()};
  std::erase_if(unfitted, [](const SizeResult& result) { return result.is_fitted; });
  return mean_absolute_error(unfitted);
}

}  // namespace

std::string nccl_table_head(const scenarios::JobOutcome& job, bool beside_log) {
  const std::string title = fmt::format(
      "# Simulated by fabricsim: {} among {} ranks{}\n#\n",
      name_of(job.collective.value_or(scenarios::JobOutcome::Collective{}).call.request.collective),
      job.ranks, job.groups > 1 ? fmt::format(", in {} groups at once", job.groups) : "");
  if (beside_log) {
    return title +
           "#                   measured           simulated\n"
           "#       size       time   busbw       time   busbw    error  algorithm\n"
           "#        (B)       (us)  (GB/s)       (us)  (GB/s)  (busbw)\n";
  }
  return title +
         "#                                                              out-of-place              "
         "         in-place\n"
         "#       size         count      type   redop    root     time   algbw   busbw  #wrong    "
         " time   algbw   busbw  #wrong\n"
         "#        (B)    (elements)                               (us)  (GB/s)  (GB/s)            "
         " (us)  (GB/s)  (GB/s)\n";
}

std::string nccl_table_row(const SizeResult& result, std::int64_t ranks) {
  const traffic::Call& call = result.collective.call;
  const traffic::Collective collective = call.request.collective;
  const Bytes size = call.request.size;
  const auto busbw = [&](Time time) {
    return fixed_width(bus_bandwidth(result.collective, time), 6);
  };
  if (result.measured) {
    return fmt::format("{:12}  {}  {}  {}  {}  {:+6.1f}%  {}, {}{}\n", size.count(),
                       fixed_width(in_microseconds(*result.measured), 9), busbw(*result.measured),
                       fixed_width(in_microseconds(result.time), 9), busbw(result.time),
                       100 * busbw_error(result), name_of(call.algorithm), name_of(call.protocol),
                       result.is_fitted ? " (fitted)" : "");
  }
  using enum Collective;
  const bool reduces = collective == allreduce || collective == reducescatter ||
                       collective == reduce || collective == sendrecv;
  const bool has_root = collective == broadcast || collective == reduce || collective == gather ||
                        collective == scatter;
  // The model does not distinguish in-place from out-of-place, so both get the same figures.
  const std::string figures =
      fmt::format("  {}  {}  {}     N/A", fixed_width(in_microseconds(result.time), 7),
                  fixed_width(algorithm_bandwidth(size, result.time), 6), busbw(result.time));
  return fmt::format("{:12}  {:12}  {:>8}  {:>6}  {:6}{}{}\n", size.count(),
                     size.count() / kFloatBytes / (has_parts(collective) ? ranks : 1), "float",
                     reduces ? "sum" : "none", has_root ? 0 : -1, figures, figures);
}

std::string nccl_table_foot(std::span<const SizeResult> results) {
  std::string mode;
  if (const auto error =
          std::ranges::max(results, {}, &SizeResult::sampling_error).sampling_error) {
    mode = fmt::format("# Sampled              : within about {:.1f}%\n", 100 * *error);
  }
  if (results.front().measured) {
    return mode +
           fmt::format("# Mean absolute error  : {:.1f}%\n#\n", 100 * mean_absolute_error(results));
  }
  double sum = 0;
  for (const SizeResult& result : results) sum += bus_bandwidth(result.collective, result.time);
  return mode + fmt::format("# Avg bus bandwidth    : {:g}\n#\n",
                            sum / static_cast<double>(results.size()));
}

nlohmann::ordered_json nccl_table_json(std::span<const SizeResult> results, std::int64_t ranks) {
  nlohmann::ordered_json json{
      {"collective", name_of(results.front().collective.call.request.collective)},
      {"mode", results.front().sampling_error ? "sampled" : "exact"},
      {"ranks", ranks}};
  for (const SizeResult& result : results) {
    const traffic::Call& call = result.collective.call;
    nlohmann::ordered_json row{{"size", call.request.size.count()},
                               {"time_ps", result.time.count()},
                               {"algbw_GBps", algorithm_bandwidth(call.request.size, result.time)},
                               {"busbw_GBps", bus_bandwidth(result.collective, result.time)},
                               {"algorithm", name_of(call.algorithm)},
                               {"protocol", name_of(call.protocol)}};
    if (result.measured) {
      row["measured_ps"] = result.measured->count();
      row["measured_busbw_GBps"] = bus_bandwidth(result.collective, *result.measured);
      row["error"] = busbw_error(result);
      row["fitted"] = result.is_fitted;
    }
    if (result.sampling_error) row["sampling_error"] = *result.sampling_error;
    json["rows"].push_back(row);
  }
  if (results.front().measured) json["mean_absolute_error"] = mean_absolute_error(results);
  return json;
}

std::string fit_text(const FitReport& report, std::span<const SizeResult> results) {
  std::string text = fmt::format("Factors on the profile {}:\n", report.fit.base);
  for (const auto& [name, factor, is_given] : report.fit.parameters) {
    const char* const why_kept =
        is_given ? "kept: the scenario sets it" : "kept: this test does not bear on it";
    text +=
        fmt::format("  {:32}{}\n", name, factor == 1 ? why_kept : fmt::format("{:.2f}", factor));
  }
  return text +
         fmt::format(
             "Mean error on the {} sizes that were not fitted: {:.1f}% before, {:.1f}% after.\n"
             "Wrote {}. Name it under `profile` in place of {}.\n",
             report.unfitted_before.size(), 100 * unfitted_error(report.unfitted_before),
             100 * unfitted_error(results), report.file, report.fit.base);
}

nlohmann::ordered_json fit_json(const FitReport& report, std::span<const SizeResult> results) {
  nlohmann::ordered_json json{{"file", report.file},
                              {"base", report.fit.base},
                              {"unfitted_error_before", unfitted_error(report.unfitted_before)},
                              {"unfitted_error", unfitted_error(results)}};
  for (const ServerFit::Parameter& parameter : report.fit.parameters) {
    json["factors"][std::string{parameter.name}] = parameter.factor;
  }
  return json;
}

}  // namespace fabricsim::tools
