// Places a job whose ranks run a program: a collective, a model or a trace.
#include <fmt/format.h>

#include <algorithm>

#include "scenarios/plan/placed_job.h"
#include "topology/aggregation.h"
#include "traffic/training/training_step.h"

namespace fabricsim::scenarios {
namespace {

using traffic::Gpu;

// Takes the fastest NIC and the shortest cable among the job's.
traffic::BestCase best_case(std::span<const Gpu> gpus, const BuiltNetwork& network,
                            std::int64_t servers_per_domain) {
  Rate fastest{1};
  Time shortest = kEndOfTime / 4;
  for (const Gpu& gpu : gpus) {
    fastest = std::max(fastest, network.fabric.rate_of(gpu.nic));
    for (const sim::Link& link : network.fabric.links_of(gpu.nic)) {
      shortest = std::min(shortest, link.latency);
    }
  }
  return {.nic_rate = fastest,
          .nic_payload_bits_per_second = fastest.real() * network.model.transport.efficiency(),
          .nic_to_nic = (shortest * 2) + network.model.switches.latency,
          .scale_up = network.model.scale_up,
          .ranks_per_domain =
              servers_per_domain * std::ranges::count(gpus, gpus.front().server, &Gpu::server)};
}

traffic::Relays relays_under(topology::Pxn pxn) {
  if (pxn == topology::Pxn::none) return traffic::Relays::none;
  return pxn == topology::Pxn::all ? traffic::Relays::in_server : traffic::Relays::in_group;
}

class ProgramPlacer {
 public:
  ProgramPlacer(const JobSite& site, std::size_t position)
      : scenario_{site.scenario},
        network_spec_{site.spec},
        network_{site.network},
        pool_{site.pool},
        relays_{relays_under(site.pxn)},
        position_{position},
        spec_{scenario_.jobs[position]} {}

  PlacedJob place() {
    check_algorithm();
    const std::vector<Gpu> gpus =
        pool_.take(position_, ranks_needed(), [&](std::int64_t ranks, std::int64_t per_server) {
          return program_for(ranks, per_server)->block_sizes();
        });
    const auto program =
        program_for(std::ssize(gpus), std::ranges::count(gpus, gpus.front().server, &Gpu::server));
    traffic::Pace pace = spec_.pace;
    pace.seed = scenario_.run.seed;
    pace.job = position_;
    check_pace(pace, *program);
    const traffic::ModelShape& model = spec_.model.model;
    const traffic::Method method{
        .algorithm = spec_.algorithm,
        .protocol = spec_.protocol,
        .custom = spec_.trace ? spec_.trace->custom : nullptr,
        .skew = spec_.skew,
        .seed = seed(),
        .routing = {.experts = model.experts,
                    .top_k = model.top_k,
                    .route_limit = model.route_limit,
                    .ranks_per_expert = spec_.model.ranks_per_expert()},
        .priority = spec_.priority.value_or(0),
        .relays = relays_,
        .nccl = network_spec_.nccl,
        .hardware = best_case(gpus, network_, network_spec_.design.servers_per_domain)};
    traffic::TreeFinder find_trees;
    if (may_use_sharp(spec_, network_spec_)) {
      find_trees = [&](std::span<const sim::NicId> nics) {
        return topology::find_aggregation_trees(network_.fabric, nics);
      };
    }
    const bool has_wide_domain = std::ranges::adjacent_find(gpus, [](const Gpu& a, const Gpu& b) {
                                   return a.server != b.server && a.domain == b.domain;
                                 }) != gpus.end();
    const bool may_share_domain = has_wide_domain || network_spec_.design.servers_per_domain > 1;
    const Time least_latency =
        std::min(method.hardware.nic_to_nic,
                 may_share_domain ? method.hardware.scale_up.latency : kEndOfTime);
    auto job = std::make_shared<traffic::ProgramJob>(
        spec_.name, std::make_shared<traffic::ProgramPlan>(program, gpus, method, find_trees), pace,
        least_latency);

    note_split_tensor_groups(*program, gpus);
    note_impossible_skew();
    return {.position = position_,
            .ranks = std::ssize(gpus),
            .servers = {job->servers().begin(), job->servers().end()},
            .program = std::move(job)};
  }

 private:
  [[nodiscard]] std::uint64_t seed() const { return fold(scenario_.run.seed, position_); }

  [[nodiscard]] std::vector<double> expert_shares() const {
    if (spec_.skew == 0 || spec_.model.expert == 1) return {};
    return traffic::popularity_of_ranks(static_cast<traffic::Rank>(spec_.model.expert), spec_.skew,
                                        seed());
  }

  void check_algorithm() const {
    const traffic::Algorithm* const algorithm = spec_.algorithm;
    if (algorithm == nullptr) return;
    if (algorithm->reduces_in_scale_up && !network_.model.scale_up.reduction) {
      scenario_.reject_job(position_, "algorithm",
                           "NVLS needs a scale-up switch that reduces; use a profile from h100 on, "
                           "or set fabric.scale_up.reduction");
    }
    if (algorithm->reduces_in_network && !network_spec_.has_sharp) {
      scenario_.reject_job(position_, "algorithm",
                           "SHARP needs network switches that reduce; use the profile infiniband, "
                           "or set switch.sharp");
    }
  }

  [[nodiscard]] std::optional<std::int64_t> ranks_needed() const {
    const traffic::TrainingSetup& model = spec_.model;
    if (spec_.kind == JobKind::model && model.data) {
      return model.ranks_per_replica() * *model.data;
    }
    return spec_.trace ? std::optional<std::int64_t>{spec_.trace->ranks} : std::nullopt;
  }

  std::shared_ptr<const traffic::Program> program_for(std::int64_t ranks, std::int64_t per_server) {
    const auto count = static_cast<traffic::Rank>(ranks);
    if (program_ && program_->ranks() == count) return program_;
    if (spec_.trace) return program_ = spec_.trace->program(count);
    return program_ = std::make_shared<traffic::Program>(
               spec_.kind == JobKind::model
                   ? traffic::training_step(spec_.model, count, expert_shares())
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
    const double most_load =
        std::ranges::max_element(program.rank_setups, {}, &traffic::Program::RankSetup::expert_load)
            ->expert_load;
    double longest = 0;
    for (const traffic::Script& script : program.scripts) {
      double sum = 0;
      for (const traffic::Task& task : script.tasks()) {
        if (const auto* compute = std::get_if<traffic::Compute>(&task.action)) {
          sum += compute->duration.real() * (compute->is_for_experts ? most_load : 1);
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

  // A token picks each expert at most once.
  void note_impossible_skew() {
    const std::vector<double> shares = expert_shares();
    if (shares.empty()) return;
    const traffic::ModelShape& model = spec_.model.model;
    const double most =
        static_cast<double>(model.experts) / static_cast<double>(spec_.model.expert * model.top_k);
    if (std::ranges::max(shares) <= most) return;
    network_.notes.push_back(
        fmt::format("job {} has a skew that gives one rank {:.0f}% of the routed tokens, where no "
                    "router could give it over {:.0f}%",
                    spec_.name, 100 * std::ranges::max(shares), 100 * most));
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

  const Scenario& scenario_;
  const NetworkSpec& network_spec_;
  BuiltNetwork& network_;
  ServerPool& pool_;
  traffic::Relays relays_;
  std::size_t position_;
  const JobSpec& spec_;
  std::shared_ptr<const traffic::Program> program_;  // The last that program_for() made.
};

}  // namespace

bool may_use_sharp(const JobSpec& job, const NetworkSpec& network) {
  if (!network.has_sharp || is_made_of_flows(job.kind)) return false;
  return job.algorithm != nullptr ? job.algorithm->reduces_in_network : network.nccl.collnet;
}

PlacedJob place_program(const JobSite& site, std::size_t position) {
  return ProgramPlacer{site, position}.place();
}

}  // namespace fabricsim::scenarios
