#include "traffic/training/layout_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>
#include <string>

#include "traffic/job_error.h"

namespace fabricsim::traffic {
namespace {

// A rule that one count be a multiple of another.
struct Multiple {
  std::int64_t whole;
  std::string_view whole_name;
  std::int64_t part;
  std::string_view part_name;
};

std::string problem_with_stages(const TrainingSetup& setup) {
  if (setup.virtual_stages > 1 && setup.pipeline == 1) {
    return "parallel.virtual_stages needs a parallel.pipeline above 1";
  }
  const std::vector<std::int64_t>& listed = setup.stage_layers;
  if (listed.empty()) {
    // The first chunk may hold the embedding alone, and the last the output.
    if (setup.model.layers + 2 >= setup.chunks()) return {};
    return fmt::format(
        "model.layers ({}) is too few for parallel.pipeline x parallel.virtual_stages ({})",
        setup.model.layers, setup.chunks());
  }
  const std::int64_t sum = std::reduce(listed.begin(), listed.end());
  if (std::ssize(listed) == setup.chunks() && sum == setup.model.layers) return {};
  return fmt::format(
      "parallel.stage_layers has {} numbers that add up to {}, and needs parallel.pipeline x "
      "parallel.virtual_stages ({}) that add up to model.layers ({})",
      listed.size(), sum, setup.chunks(), setup.model.layers);
}

// Returns the first rule that the layout breaks, or an empty string.
std::string problem_with(const TrainingSetup& setup, std::int64_t ranks) {
  const ModelShape& model = setup.model;
  const std::int64_t copies = ranks / setup.tensor / setup.pipeline;
  const std::int64_t expert_ranks = setup.expert * setup.expert_tensor_size();
  const std::int64_t shard = setup.shard_size(copies);
  const std::int64_t kv_heads = model.kv_heads.value_or(setup.tensor);
  const std::initializer_list<Multiple> rules{
      {ranks, "the job's GPUs", setup.ranks_per_replica(),
       setup.context > 1 ? "parallel.tensor x parallel.context x parallel.pipeline"
                         : "parallel.tensor x parallel.pipeline"},
      {model.hidden, "model.hidden", setup.tensor, "parallel.tensor"},
      {model.heads.value_or(0), "model.heads", setup.tensor, "parallel.tensor"},
      // A tensor group that is larger shares each head.
      {setup.tensor % kv_heads == 0 ? 0 : kv_heads, "model.kv_heads", setup.tensor,
       "parallel.tensor"},
      {setup.context > 1 ? model.sequence : 0, "model.sequence", 2 * setup.context,
       "2 x parallel.context"},
      {setup.splits_sequence() ? model.sequence : 0, "with parallel.sequence, model.sequence",
       setup.tensor * setup.context, "parallel.tensor x parallel.context"},
      {model.expert_layers() < model.layers ? model.dense_width() : 0, "the feed-forward width",
       setup.tensor, "parallel.tensor"},
      {setup.has_experts() ? model.expert_width() : 0, "model.ffn", setup.expert_tensor_size(),
       "parallel.expert_tensor"},
      {model.experts, "model.experts", setup.expert, "parallel.expert"},
      {ranks / setup.pipeline, "the GPUs of a stage", expert_ranks,
       "parallel.expert x parallel.expert_tensor"},
      {setup.virtual_stages > 1 ? setup.microbatches : 0,
       "with parallel.virtual_stages, microbatches", setup.pipeline, "parallel.pipeline"},
      {copies, "parallel.data x parallel.context", shard, "parallel.shard_group"},
      {shard * setup.tensor, "parallel.shard_group x parallel.tensor", expert_ranks,
       "parallel.expert x parallel.expert_tensor"}};
  for (const auto& [whole, whole_name, part, part_name] : rules) {
    if (whole % part != 0) {
      return fmt::format("{} ({}) must be a multiple of {} ({})", whole_name, whole, part_name,
                         part);
    }
  }
  if (setup.expert > 1 && !setup.has_experts()) {
    return fmt::format(
        "parallel.expert needs a layer with experts, and model.dense_layers ({}) and "
        "model.expert_interval ({}) leave none of the {}",
        model.dense_layers, model.expert_interval, model.layers);
  }
  if (setup.has_experts() && setup.tensor > 1 && !setup.splits_sequence()) {
    return "experts with parallel.tensor need parallel.sequence, as in Megatron-LM";
  }
  return problem_with_stages(setup);
}

// One key set to another value.
struct Change {
  std::string text;
  double distance;  // The logarithm of the ratio to the user's value.
  std::function<void(TrainingSetup&)> apply;
};

std::vector<Change> possible_changes(const TrainingSetup& setup, std::int64_t ranks) {
  std::vector<Change> changes;
  const auto add = [&](std::string_view key, auto field, std::int64_t now,
                       std::set<std::int64_t> values) {
    values.erase(now);
    for (const std::int64_t value : values) {
      changes.push_back({fmt::format("{}: {}", key, value),
                         std::abs(std::log(static_cast<double>(value) / static_cast<double>(now))),
                         [=](TrainingSetup& other) { other.*field = value; }});
    }
  };
  // Returns the small numbers, the neighbours of a degree, and the divisors of the ranks.
  const auto near = [&](std::int64_t now) {
    std::set<std::int64_t> values{1, 2, 4, 8};
    for (std::int64_t value = std::max<std::int64_t>(1, now - 8); value <= now + 8; ++value) {
      values.insert(value);
    }
    for (std::int64_t value = 1; value * value <= ranks; ++value) {
      if (ranks % value == 0) values.insert({value, ranks / value});
    }
    return values;
  };
  using Setup = TrainingSetup;
  const std::int64_t below = setup.microbatches / setup.pipeline * setup.pipeline;
  add("microbatches", &Setup::microbatches, setup.microbatches,
      {std::max(below, setup.pipeline), below + setup.pipeline});
  for (const auto& [key, field] : {std::pair{"parallel.tensor", &Setup::tensor},
                                   {"parallel.context", &Setup::context},
                                   {"parallel.pipeline", &Setup::pipeline},
                                   {"parallel.virtual_stages", &Setup::virtual_stages},
                                   {"parallel.expert", &Setup::expert}}) {
    add(key, field, setup.*field, near(setup.*field));
  }
  add("parallel.expert_tensor", &Setup::expert_tensor, setup.expert_tensor_size(),
      near(setup.expert_tensor_size()));
  if (setup.data) add("parallel.data", &Setup::data, *setup.data, near(*setup.data));
  if (setup.shard_group) {
    add("parallel.shard_group", &Setup::shard_group, *setup.shard_group, near(*setup.shard_group));
  }
  changes.push_back(
      {"parallel.sequence: true", 0, [](Setup& other) { other.sequence_parallel = true; }});
  changes.push_back(
      {"no parallel.stage_layers", 0, [](Setup& other) { other.stage_layers.clear(); }});
  std::ranges::stable_sort(changes, {}, &Change::distance);
  return changes;
}

// Returns the least change of one key that works, or else of two.
std::string nearest_layout(const TrainingSetup& setup, std::int64_t ranks) {
  const auto works = [&](const Change& first, const Change& second) {
    TrainingSetup changed = setup;
    first.apply(changed);
    second.apply(changed);
    // A job that names its replicas takes as many ranks as they need, up to those that it has.
    const std::int64_t needed = changed.data ? *changed.data * changed.ranks_per_replica() : ranks;
    return needed <= ranks && problem_with(changed, needed).empty();
  };
  const std::vector<Change> changes = possible_changes(setup, ranks);
  for (const Change& change : changes) {
    if (works(change, change)) return change.text;
  }
  std::string nearest = "no keys under parallel";
  double least = std::numeric_limits<double>::infinity();
  for (auto first = changes.begin(); first != changes.end(); ++first) {
    for (auto second = first + 1;
         second != changes.end() && first->distance + second->distance < least; ++second) {
      if (!works(*first, *second)) continue;
      least = first->distance + second->distance;
      nearest = first->text + " and " + second->text;
    }
  }
  return nearest;
}

}  // namespace

void check_layout(const TrainingSetup& setup, std::int64_t ranks) {
  if (const std::string problem = problem_with(setup, ranks); !problem.empty()) {
    throw JobError{fmt::format("{}; the nearest layout that works has {}", problem,
                               nearest_layout(setup, ranks))};
  }
}

}  // namespace fabricsim::traffic
