#include "traffic/programs/program_job.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "traffic/programs/rehearsal.h"

namespace fabricsim::traffic {

ProgramJob::ProgramJob(std::string name, std::shared_ptr<const ProgramPlan> plan, const Pace& pace,
                       Time least_latency)
    : name_{std::move(name)},
      plan_{std::move(plan)},
      pace_{pace},
      // The barrier takes two signals: servers report to the first one, which releases them.
      signal_latency_{
          std::min(pace.barrier_latency / 2, plan_->has_sends() ? least_latency : kEndOfTime)} {}

std::shared_ptr<const ProgramJob> ProgramJob::with_steps(std::int64_t steps) const {
  auto job = std::make_shared<ProgramJob>(*this);
  job->pace_.steps = steps;
  return job;
}

std::optional<Time> ProgramJob::ideal_step_time() const {
  return pace_.compute + ideal_script_time(*plan_) + pace_.barrier_latency;
}

sim::Forwarding ProgramJob::forwarding() const {
  const NcclConfig& nccl = plan_->collectives.method().nccl;
  sim::Forwarding slowest{.latency = {}, .full_slice = {}};
  const auto allow_for = [&](std::optional<Rate> rate) {
    if (rate) slowest.ps_per_byte = std::max(slowest.ps_per_byte, picoseconds_for(1, rate->real()));
  };
  for (const ProgramPlan::DistinctCall& each : plan_->calls) {
    const Call& call = each.plan->call;
    const Latencies& latencies = nccl.latencies_of(call.protocol);
    slowest.latency = std::max(slowest.latency, latencies.slice + latencies.proxy + latencies.post);
    allow_for(call.protocol == Protocol::ll ? nccl.ll_channel_rate : nccl.channel_rate);
    if (call.protocol == Protocol::simple) allow_for(nccl.forward_rate);
    if (call.algorithm->reduces_in_scale_up) allow_for(nccl.nvls_head_rate);
    if (call.protocol == Protocol::simple && call.algorithm->has_ring_chunks) {
      slowest.full_slice = nccl.buffer / 4;
    }
  }
  return slowest;
}

std::int64_t ProgramJob::rank_on(sim::GpuId gpu) const {
  return std::ranges::find(plan_->gpus, gpu, &Gpu::id) - plan_->gpus.begin();
}

std::optional<Time> ProgramJob::quiet_start() const {
  if (pace_.jitter > Time{} || plan_->has_sends() || plan_->calls.empty()) return std::nullopt;
  Time launch = kEndOfTime;
  for (const auto& call : plan_->calls) {
    launch = std::min(launch, plan_->collectives.launch_latency(*call.plan));
  }
  return pace_.compute + launch;
}

std::vector<KindTotals> ProgramJob::kinds(const sim::JobTotals* totals) const {
  std::vector<KindTotals> means;
  const auto ranks = static_cast<double>(plan_->gpus.size());
  for (std::size_t kind = 0; kind < plan_->kinds.size(); ++kind) {
    const KindTotals& sum = plan_->kinds[kind];
    if (sum.calls == 0) continue;
    means.push_back({sum.kind, sum.calls / ranks, sum.bytes / ranks, kNotReached});
    if (totals == nullptr) continue;
    const auto mean = [&](Int128 picoseconds) {
      return Time{std::llround(static_cast<double>(picoseconds) / ranks /
                               static_cast<double>(pace_.steps))};
    };
    means.back().time = mean(totals->ps_by_kind[kind]);
    means.back().waited = mean(totals->waited_ps_by_kind[kind]);
  }
  return means;
}

}  // namespace fabricsim::traffic
