// Places a job whose ranks run a program: a collective, a model or a trace.
#include <fmt/format.h>

#include <algorithm>

#include "scenarios/plan/placed_job.h"

namespace fabricsim::scenarios {
namespace {

using traffic::Gpu;

// Takes the fastest NIC and the shortest cable among the job's.
traffic::BestCase best_case(std::span<const Gpu> gpus, const BuiltNetwork& network) {
  Rate fastest{1};
  Time shortest = kEndOfTime / 4;
  for (const Gpu& gpu : gpus) {
    fastest = std::max(fastest, network.fabric.rate_of(gpu.nic));
    for (const sim::Link& link : network.fabric.links_of(gpu.nic)) {
      shortest = std::min(shortest, link.latency);
    }
  }
  return {.nic_payload_bits_per_second = fastest.real() * network.model.transport.efficiency(),
          .nic_to_nic = (shortest * 2) + network.model.switches.latency,
          .scale_up = network.model.scale_up};
}

class ProgramPlacer {
 public:
  ProgramPlacer(const JobSite& site, std::size_t position)
      : scenario_{site.scenario},
        network_spec_{site.spec},
        network_{site.network},
        pool_{site.pool},
        has_pxn_{site.has_pxn},
        position_{position},
        spec_{scenario_.jobs[position]} {}

  PlacedJob place() {
    std::vector<Gpu> gpus =
        pool_.take(position_, ranks_needed(), [&](std::int64_t ranks, std::int64_t per_server) {
          return program_for(ranks, per_server)->block_sizes();
        });
    for (Gpu& gpu : gpus) {
      const int rail = network_.fabric.rail_of[gpu.nic];
      if (has_pxn_ && rail != topology::Fabric::kNoRail) gpu.pxn_rail = rail;
    }
    const auto program =
        program_for(std::ssize(gpus), std::ranges::count(gpus, gpus.front().server, &Gpu::server));
    traffic::Pace pace = spec_.pace;
    pace.seed = scenario_.run.seed;
    pace.job = position_;
    check_pace(pace, *program);
    const traffic::Method method{.algorithm = spec_.algorithm,
                                 .protocol = spec_.protocol,
                                 .custom = spec_.trace ? spec_.trace->custom : nullptr,
                                 .skew = spec_.skew,
                                 .seed = fold(pace.seed, position_),
                                 .priority = spec_.priority.value_or(0),
                                 .nccl = network_spec_.nccl,
                                 .hardware = best_case(gpus, network_)};
    if (method.algorithm != nullptr && method.algorithm->reduces_in_switch &&
        !method.hardware.scale_up.reduction) {
      scenario_.reject_job(
          position_, "algorithm",
          "NVLS needs a scale-up switch that reduces; use profile h100 or gb200, or set "
          "fabric.scale_up.reduction");
    }
    const bool has_wide_domain = std::ranges::adjacent_find(gpus, [](const Gpu& a, const Gpu& b) {
                                   return a.server != b.server && a.domain == b.domain;
                                 }) != gpus.end();
    const bool may_share_domain = has_wide_domain || network_spec_.design.servers_per_domain > 1;
    const Time least_latency =
        std::min(method.hardware.nic_to_nic,
                 may_share_domain ? method.hardware.scale_up.latency : kEndOfTime);
    auto job = std::make_shared<traffic::ProgramJob>(
        spec_.name, std::make_shared<traffic::ProgramPlan>(program, gpus, method), pace,
        least_latency);
    if (has_wide_domain) note_wide_nvls(*job);
    note_split_tensor_groups(*program, gpus);
    return {.position = position_,
            .ranks = std::ssize(gpus),
            .servers = {job->servers().begin(), job->servers().end()},
            .program = std::move(job)};
  }

 private:
  [[nodiscard]] std::optional<std::int64_t> ranks_needed() const {
    const traffic::TrainingSetup& model = spec_.model;
    if (spec_.kind == JobKind::model && model.data) {
      return model.tensor * model.pipeline * *model.data;
    }
    return spec_.trace ? std::optional<std::int64_t>{spec_.trace->ranks} : std::nullopt;
  }

  std::shared_ptr<const traffic::Program> program_for(std::int64_t ranks, std::int64_t per_server) {
    const auto count = static_cast<traffic::Rank>(ranks);
    if (program_ && program_->ranks() == count) return program_;
    if (spec_.trace) return program_ = spec_.trace->program(count);
    return program_ = std::make_shared<traffic::Program>(
               spec_.kind == JobKind::model
                   ? traffic::training_step(spec_.model, count)
                   : traffic::single_collective(spec_.request, count,
                                                spec_.grouping == Grouping::all
                                                    ? 1
                                                    : static_cast<traffic::Rank>(per_server)));
  }

  void check_pace(const traffic::Pace& pace, const traffic::Program& program) const {
    if (pace.straggler_rank >= program.ranks()) {
      scenario_.reject_job(position_, "straggler.rank",
                           fmt::format("there is no rank {}; valid ranks: 0 to {}",
                                       pace.straggler_rank, program.ranks() - 1));
    }
    double longest = 0;
    for (const traffic::Script& script : program.scripts) {
      double sum = 0;
      for (const traffic::Task& task : script.tasks()) {
        if (const auto* compute = std::get_if<traffic::Compute>(&task.action)) {
          sum += compute->duration.real();
        }
      }
      longest = std::max(longest, sum);
    }
    const double step = ((longest + pace.compute.real()) * pace.straggler_factor) +
                        (pace.jitter + pace.straggler_delay).real();
    if (step * static_cast<double>(pace.steps) > kEndOfTime.real()) {
      scenario_.reject_job(
          position_, "steps",
          "their compute adds up to more than the 26 days that the clock can count");
    }
  }

  void note_split_tensor_groups(const traffic::Program& program, std::span<const Gpu> gpus) {
    const auto is_split = [&](const traffic::Program::Group& group) {
      return group.kind == "tensor" &&
             gpus[group.ranks.front()].domain != gpus[group.ranks.back()].domain;
    };
    if (std::ranges::none_of(program.groups, is_split)) return;
    network_.notes.push_back(fmt::format(
        "job {} has tensor groups that leave their scale-up domain, and so use the network",
        spec_.name));
  }

  void note_wide_nvls(const traffic::ProgramJob& job) {
    const auto is_wide = [](const auto& each) {
      return each.first->call.algorithm->reduces_in_switch && each.second > 8;
    };
    if (std::ranges::none_of(job.plan().calls, is_wide)) return;
    network_.notes.emplace_back(
        "NVLS across the servers of a scale-up domain is faster here than on the one measured "
        "rack; see docs/model/validation.md");
  }

  const Scenario& scenario_;
  const NetworkSpec& network_spec_;
  BuiltNetwork& network_;
  ServerPool& pool_;
  bool has_pxn_;
  std::size_t position_;
  const JobSpec& spec_;
  std::shared_ptr<const traffic::Program> program_;  // The last that program_for() made.
};

}  // namespace

PlacedJob place_program(const JobSite& site, std::size_t position) {
  return ProgramPlacer{site, position}.place();
}

}  // namespace fabricsim::scenarios
