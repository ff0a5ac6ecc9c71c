#include "scenarios/run/on_ranks.h"

#include <cstdint>
#include <exception>
#include <optional>
#include <tuple>
#include <utility>

#include "scenarios/schema/identity.h"
#include "sim/base/input_error.h"
#include "sim/base/random.h"

namespace fabricsim::scenarios {

namespace {

// It covers the program's version too.
std::uint64_t fingerprint_of(const Plan& plan) {
  return fold(identity_of(*plan.scenario, plan.input_hash), plan.scenario->run.seed);
}

void put_cut(sim::Message& message, const PlanCut& cut) {
  sim::put(message, cut.steps);
  sim::put(message, cut.has_only_lasting_faults);
  if (cut.jobs) sim::put_list(message, *cut.jobs);
}

PlanCut get_cut(sim::MessageReader& message) {
  PlanCut cut;
  cut.steps = message.get<std::optional<std::int64_t>>();
  cut.has_only_lasting_faults = message.get<bool>();
  if (!message.at_end()) message.get_list(cut.jobs.emplace());
  return cut;
}

}  // namespace

sim::Results simulate_on(sim::Ranks* ranks, const Plan& plan, sim::RunOptions options) {
  if (ranks != nullptr) {
    sim::Message message;
    sim::put(message, fingerprint_of(plan));
    put_cut(message, plan.cut);
    ranks->send_to_others(message);
  }
  options.ranks = ranks;
  return sim::simulate(plan.subnets, options);
}

void dismiss_followers(sim::Ranks& ranks) { ranks.send_to_others({}); }

void follow_leader(sim::Ranks& ranks, const FollowerSetup& setup) {
  Plan plan;
  sim::Execution execution;
  std::uint64_t fingerprint = 0;
  std::exception_ptr failure;
  try {
    std::tie(plan, execution) = setup();
    fingerprint = fingerprint_of(plan);
  } catch (...) {
    failure = std::current_exception();
  }
  sim::Follower follower{ranks, execution};
  while (true) {
    const sim::Message message = ranks.receive(sim::Ranks::kLeader);
    if (message.empty()) return;
    if (failure) std::rethrow_exception(failure);
    sim::MessageReader reader{message};
    if (reader.get<std::uint64_t>() != fingerprint) {
      throw InputError{"its scenario, input files or program differ from those of rank 0"};
    }
    const PlanCut cut = get_cut(reader);
    // A copy of the whole plan would only take memory.
    if (cut.jobs || cut.steps || cut.has_only_lasting_faults) {
      follower.follow(with_cut(plan, cut).subnets);
    } else {
      follower.follow(plan.subnets);
    }
  }
}

}  // namespace fabricsim::scenarios
