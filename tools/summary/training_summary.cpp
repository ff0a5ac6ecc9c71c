#include "tools/summary/training_summary.h"

#include <fmt/format.h>

#include <cmath>

#include "sim/base/format.h"
#include "tools/summary/job_summary.h"
#include "tools/terminal/text_table.h"

namespace fabricsim::tools {
namespace {

std::string in_words(double count) {
  for (const auto& [word, unit] :
       {std::pair{"trillion", 1e12}, {"billion", 1e9}, {"million", 1e6}}) {
    if (count >= unit) return fmt::format("{:.4g} {}", count / unit, word);
  }
  return fmt::format("{:.0f}", count);
}

}  // namespace

std::string model_text(const scenarios::TrainingOutcome& training) {
  return fmt::format("{} parameters{}; {} tokens a step", in_words(training.parameters),
                     training.active_parameters < training.parameters
                         ? fmt::format(", {} of them active", in_words(training.active_parameters))
                         : "",
                     in_words(training.tokens));
}

std::string throughput_text(const scenarios::TrainingOutcome& training, Time step) {
  return fmt::format("{} tokens a second; {:.4g} model TFLOP/s per GPU",
                     in_words(training.tokens_per_second(step)), training.teraflops_per_gpu(step));
}

std::string step_table_text(const scenarios::TrainingOutcome& training, Time step) {
  if (!training.step) return {};
  const scenarios::StepTable& table = *training.step;
  Rows rows{{"a rank's step", "time", "share", "hidden"}};
  const auto add = [&](const std::string& part, Time time, const std::string& hidden) {
    rows.push_back(
        {part, readable(time), fmt::format("{:.1f}%", 100 * time.real() / step.real()), hidden});
  };
  add("compute", table.compute, "");
  add("bubble", table.bubble, "");
  for (const auto& [kind, exposed, hidden] : table.kinds) {
    add("exposed " + kind, exposed, readable(hidden));
  }
  return text_table(rows, "  ") + '\n';
}

nlohmann::ordered_json model_json(const scenarios::TrainingOutcome& training) {
  return {{"parameters", integer_json(training.parameters)},
          {"active_parameters", integer_json(training.active_parameters)},
          {"tokens_per_step", integer_json(training.tokens)}};
}

nlohmann::ordered_json throughput_json(const scenarios::TrainingOutcome& training,
                                       std::optional<Time> step) {
  nlohmann::ordered_json json{
      {"tokens_per_s", nullptr}, {"teraflops_per_gpu", nullptr}, {"step_parts", nullptr}};
  if (step) {
    json["tokens_per_s"] = training.tokens_per_second(*step);
    json["teraflops_per_gpu"] = training.teraflops_per_gpu(*step);
  }
  if (!training.step) return json;
  nlohmann::ordered_json& parts = json["step_parts"];
  parts = {{"compute_ps", training.step->compute.count()},
           {"bubble_ps", training.step->bubble.count()},
           {"exposed_ps", nlohmann::ordered_json::object()},
           {"hidden_ps", nlohmann::ordered_json::object()}};
  for (const auto& [kind, exposed, hidden] : training.step->kinds) {
    parts["exposed_ps"][kind] = exposed.count();
    parts["hidden_ps"][kind] = hidden.count();
  }
  return json;
}

}  // namespace fabricsim::tools
