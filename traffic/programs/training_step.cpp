#include "traffic/programs/training_step.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <string_view>
#include <vector>

#include "traffic/job_error.h"

namespace fabricsim::traffic {
namespace {

// A rank's groups, in the order in which training_step() adds them. The pipeline groups come last.
// There are two for each neighbouring stage, so that activations and gradients do not wait for each
// other.
enum GroupIndex : std::uint8_t { kTensor, kData, kExpert, kExpertData, kFirstPipeline };

// The weights, FLOPs and activation bytes of a layer on one GPU. The FLOP counts are those of
// Narayanan et al. (SC 2021).
struct LayerCosts {
  const TrainingSetup& setup;
  double hidden = static_cast<double>(setup.hidden);
  double tensor = static_cast<double>(setup.tensor);
  double tokens = static_cast<double>(setup.microbatch_size * setup.sequence);

  double attention_weights = 4 * hidden * hidden / tensor;
  double mlp_weights = (setup.gated ? 3 : 2) * hidden *
                       static_cast<double>(setup.ffn.value_or(4 * setup.hidden)) / tensor;
  double embedding_weights = hidden * static_cast<double>(setup.vocabulary) / tensor;
  double own_experts = static_cast<double>(setup.experts) / static_cast<double>(setup.expert);

  // These are for the forward pass of one microbatch.
  double attention_flops = tokens * ((2 * attention_weights) +
                                     (4 * static_cast<double>(setup.sequence) * hidden / tensor));
  double mlp_flops = 2 * tokens * mlp_weights * static_cast<double>(setup.top_k);
  double logit_flops = 2 * tokens * embedding_weights;

  double activations = tokens * hidden * setup.activation_size.real();
  double own_activations = setup.sequence_parallel ? activations / tensor : activations;
};

// Writes the script of one pipeline stage.
class StageWriter {
 public:
  StageWriter(const TrainingSetup& setup, std::int64_t data, std::int64_t stage,
              std::size_t most_tasks)
      : setup_{setup},
        costs_{.setup = setup},
        data_{data},
        stage_{stage},
        most_tasks_{most_tasks} {}

  // Follows the 1F1B schedule: a stage runs one warm-up forward pass for each stage after it, and
  // then alternates forward and backward passes.
  Script write() && {
    const std::int64_t count = setup_.microbatches;
    check_task_limit(4 * static_cast<double>(count * layers()));  // Counts only the computes.
    const std::int64_t warm_up = std::min(setup_.pipeline - 1 - stage_, count);
    for (std::int64_t turn = 0; turn < count + warm_up; ++turn) {
      if (turn < count) forward();
      if (turn >= warm_up) backward(turn + 1 == count + warm_up);
    }
    for (Gradients& gradients : gradients_) reduce(gradients, true);
    if (setup_.sharded_optimizer) gather_weights();
    script_.seal();
    return std::move(script_);
  }

 private:
  struct Gradients {
    GroupIndex membership;
    std::int64_t replicas;
    double waiting = 0;  // The bytes that are ready and not yet reduced.
    double weights = 0;
  };

  [[nodiscard]] bool is_first() const { return stage_ == 0; }
  [[nodiscard]] bool is_last() const { return stage_ + 1 == setup_.pipeline; }
  [[nodiscard]] std::int64_t layers() const { return setup_.layers / setup_.pipeline; }
  // Returns the group that carries activations to the next stage or from the previous one. The
  // group after it carries the gradients.
  [[nodiscard]] std::uint32_t pipeline_group(bool to_next) const {
    return kFirstPipeline + (to_next && !is_first() ? 2 : 0);
  }

  void check_task_limit(double tasks) const {
    if (static_cast<double>(script_.tasks().size()) + tasks <= static_cast<double>(most_tasks_)) {
      return;
    }
    throw JobError{
        fmt::format("a step has more than {} operations; use fewer microbatches or a larger bucket",
                    kMaxTasks)};
  }
  TaskId add(const Task& task) {
    check_task_limit(1);
    return script_.add(task);
  }
  // Adds a task that waits for `blockers_`. Later tasks wait for it only if the caller adds it
  // there.
  TaskId add_after_last(const Task& task) {
    const TaskId id = add(task);
    for (const TaskId blocker : blockers_) script_.add({.from = blocker, .to = id});
    return id;
  }

  static Task collective(Collective kind, double bytes, std::uint32_t membership) {
    if (bytes > kLargestMessage.real()) {
      throw JobError{fmt::format("one {} would be above the limit of 1 TiB", name_of(kind))};
    }
    return {.action =
                CollectiveCall{.request = {.collective = kind, .size = Bytes{std::llround(bytes)}},
                               .membership = membership}};
  }
  void block_on(const Task& task) { blockers_ = {add_after_last(task)}; }

  void compute(double flops) {
    const double picoseconds = flops / setup_.teraflops;
    if (picoseconds > kDay.real()) {
      throw JobError{"one layer would compute for more than a day"};
    }
    block_on({.action = Compute{.duration = Time{std::llround(picoseconds)}}});
  }

  // Adds a layer's attention or feed-forward part, forward or backward, with its collectives.
  void sublayer(double flops, bool has_experts) {
    const auto among_experts = [&] {
      if (!has_experts || setup_.expert == 1) return;
      block_on(collective(Collective::alltoall,
                          costs_.own_activations * static_cast<double>(setup_.top_k), kExpert));
    };
    const auto among_tensor = [&](Collective kind) {
      if (setup_.tensor == 1) return;
      block_on(collective(
          kind, costs_.activations * static_cast<double>(has_experts ? setup_.top_k : 1), kTensor));
    };
    among_experts();
    if (setup_.sequence_parallel) among_tensor(Collective::allgather);
    compute(flops);
    among_tensor(setup_.sequence_parallel ? Collective::reducescatter : Collective::allreduce);
    among_experts();
  }

  // A receive is posted as soon as the one before it is done, and a send blocks nothing.
  void receive(std::uint32_t membership) {
    blockers_.push_back(add(collective(Collective::send, costs_.own_activations, membership)));
  }
  void send(std::uint32_t membership) {
    add_after_last(collective(Collective::send, costs_.own_activations, membership));
  }

  void forward() {
    if (!is_first()) receive(pipeline_group(false));
    for (std::int64_t layer = 0; layer < layers(); ++layer) {
      sublayer(costs_.attention_flops, false);
      sublayer(costs_.mlp_flops, setup_.experts > 1);
    }
    is_last() ? compute(costs_.logit_flops) : send(pipeline_group(true));
  }

  // Adds a backward pass. `completes` is true for the last microbatch, in which the gradients
  // become final layer by layer.
  void backward(bool completes) {
    const auto complete = [&](Gradients& gradients, double weights) {
      if (!completes) return;
      gradients.weights += weights;
      gradients.waiting += weights * setup_.gradient_size.real();
      if (setup_.overlap) reduce(gradients, false);
    };
    auto& [shared, experts] = gradients_;
    if (is_last()) {
      compute(2 * costs_.logit_flops);
      if (!is_first() || !setup_.tied_embeddings) complete(shared, costs_.embedding_weights);
    } else {
      receive(pipeline_group(true) + 1);
    }
    for (std::int64_t layer = 0; layer < layers(); ++layer) {
      sublayer(2 * costs_.mlp_flops, setup_.experts > 1);
      complete(setup_.experts > 1 ? experts : shared, costs_.mlp_weights * costs_.own_experts);
      sublayer(2 * costs_.attention_flops, false);
      complete(shared, costs_.attention_weights);
    }
    is_first() ? complete(shared, costs_.embedding_weights) : send(pipeline_group(false) + 1);
  }

  // Adds a reduction for each full bucket of gradients and, if `at_end`, for the remainder.
  void reduce(Gradients& gradients, bool at_end) {
    const Collective kind =
        setup_.sharded_optimizer ? Collective::reducescatter : Collective::allreduce;
    if (gradients.replicas == 1) return;
    check_task_limit(gradients.waiting / setup_.bucket.real());
    while (gradients.waiting >= (at_end ? 1 : setup_.bucket.real())) {
      const double bytes = std::min(gradients.waiting, setup_.bucket.real());
      reductions_.push_back(add_after_last(collective(kind, bytes, gradients.membership)));
      gradients.waiting -= bytes;
    }
  }

  void gather_weights() {
    std::ranges::copy(reductions_, std::back_inserter(blockers_));
    for (const Gradients& gradients : gradients_) {
      if (gradients.replicas == 1 || gradients.weights == 0) continue;
      add_after_last(collective(Collective::allgather,
                                gradients.weights * setup_.activation_size.real(),
                                gradients.membership));
    }
  }

  const TrainingSetup& setup_;
  LayerCosts costs_;
  std::int64_t data_;
  std::int64_t stage_;
  std::size_t most_tasks_;
  Script script_;
  std::vector<TaskId> blockers_;
  std::vector<TaskId> reductions_;
  std::array<Gradients, 2> gradients_{
      {{.membership = kData, .replicas = data_},
       {.membership = kExpertData, .replicas = data_ / setup_.expert}}};
};

void check_parallelism(const TrainingSetup& setup, std::int64_t ranks) {
  const auto require_multiple = [](std::int64_t whole, std::string_view what, std::int64_t parts,
                                   std::string_view key) {
    if (whole % parts != 0) {
      throw JobError{fmt::format("{} ({}) must be a multiple of {} ({})", what, whole, key, parts)};
    }
  };
  require_multiple(ranks, "the job's GPUs", setup.tensor * setup.pipeline,
                   "parallel.tensor x parallel.pipeline");
  require_multiple(setup.layers, "model.layers", setup.pipeline, "parallel.pipeline");
  require_multiple(setup.hidden, "model.hidden", setup.tensor, "parallel.tensor");
  require_multiple(setup.experts, "model.experts", setup.expert, "parallel.expert");
  require_multiple(ranks / setup.tensor / setup.pipeline, "parallel.data", setup.expert,
                   "parallel.expert");
  if (setup.top_k > setup.experts) {
    throw JobError{fmt::format("model.top_k ({}) must be at most model.experts ({})", setup.top_k,
                               setup.experts)};
  }
}

}  // namespace

Program training_step(const TrainingSetup& setup, Rank ranks) {
  check_parallelism(setup, ranks);
  const auto tensor = static_cast<Rank>(setup.tensor);
  const auto expert = static_cast<Rank>(setup.expert);
  const auto per_stage = static_cast<Rank>(ranks / setup.pipeline);
  const Rank data = per_stage / tensor;

  Program program;
  for (std::int64_t stage = 0; stage < setup.pipeline; ++stage) {
    program.scripts.push_back(StageWriter{setup, data, stage, kMaxTasks / setup.pipeline}.write());
  }
  for (Rank rank = 0; rank < ranks; ++rank) {
    program.rank_setups.push_back({.script = rank / per_stage});
  }
  program.add_strided_groups("tensor", tensor, 1);
  program.add_strided_groups("data", data, tensor);
  program.add_strided_groups("expert", expert, tensor);
  program.add_strided_groups("expert data", data / expert, tensor * expert);
  for (Rank rank = 0; rank + per_stage < ranks; ++rank) {
    program.add_group("pipeline", {rank, rank + per_stage});
    program.add_group("pipeline", {rank + per_stage, rank});
  }
  return program;
}

}  // namespace fabricsim::traffic
