#include "traffic/flows/patterns.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "sim/base/random.h"
#include "traffic/job_error.h"
#include "traffic/volume.h"

namespace fabricsim::traffic {
namespace {

void check_flow_count(double flows) {
  if (flows > kMaxConnections) {
    throw JobError{
        fmt::format("it makes about {:.0f} flows; the limit is {}", flows, kMaxConnections)};
  }
}

// Draws from the exponential distribution with mean 1. Von Neumann's method needs no logarithm, and
// so gives the same result on every machine.
double exponential(RandomStream& random) {
  for (int whole = 0;; ++whole) {
    const double first = random.uniform();
    bool accepted = true;
    double last = first;
    while (true) {
      const double next = random.uniform();
      if (next >= last) break;
      last = next;
      accepted = !accepted;
    }
    if (accepted) return whole + first;
  }
}

class Generator {
 public:
  Generator(const PatternConfig& config, std::span<const PatternNic> nics, std::uint64_t seed,
            std::uint64_t job)
      : config_{config}, nics_{nics}, seed_{seed}, job_{job} {}

  std::vector<Flow> take() && { return std::move(flows_); }

  // Adds Poisson arrivals. Each flow goes to a random NIC of another server, or to any other NIC if
  // the job has only one server.
  void poisson() {
    const SizeDistribution sizes = config_.sizes.value_or(SizeDistribution{config_.size});
    const auto mean_gap = [&](const PatternNic& nic) {
      return sizes.mean() * 8 * kPicosecondsPerSecond / (config_.load * nic.rate.real());
    };
    double expected = 0;
    for (const PatternNic& nic : nics_) expected += config_.duration.real() / mean_gap(nic);
    check_flow_count(expected);
    const bool one_server = nics_.front().server == nics_.back().server;
    for (std::size_t from = 0; from < nics_.size(); ++from) {
      const PatternNic& nic = nics_[from];
      RandomStream random{seed_, Purpose::pattern, {job_, from}};
      double time = mean_gap(nic) * exponential(random);
      while (time < config_.duration.real()) {
        const PatternNic* to = &nic;
        while (to == &nic || (!one_server && to->server == nic.server)) {
          to = &nics_[random.below(nics_.size())];
        }
        add(nic.id, to->id, sizes.quantile(random.uniform()), Time{std::llround(time)});
        time += mean_gap(nic) * exponential(random);
      }
    }
    if (flows_.empty()) {
      throw JobError{"no flow arrives within its duration; raise duration or load"};
    }
    std::ranges::stable_sort(flows_, {}, &Flow::start);
  }

  // Adds one round of a random permutation in which no NIC sends to itself.
  void permutation(std::int64_t round) {
    std::vector<std::size_t> own(nics_.size());
    std::iota(own.begin(), own.end(), 0);
    std::vector<std::size_t> partner = own;
    RandomStream random{seed_, Purpose::pattern, {job_, static_cast<std::uint64_t>(round)}};
    while (!std::ranges::equal(own, partner, std::not_equal_to{})) random.shuffle(partner);
    for (const std::size_t from : own) {
      add(nics_[from].id, nics_[partner[from]].id, config_.size, config_.interval * round);
    }
  }

  void incast(std::int64_t round) {
    const std::int64_t count = std::ssize(nics_);
    const std::int64_t senders = config_.senders.value_or(count - 1);
    if (config_.target >= count || senders >= count) {
      throw JobError{fmt::format("the job has {} NICs, so target and senders can be {} at most",
                                 count, count - 1)};
    }
    // Senders count back from the target, so a server's first NIC gets its flows from other
    // servers.
    for (std::int64_t sender = 1; sender <= senders; ++sender) {
      add(nics_[(config_.target + count - sender) % count].id, nics_[config_.target].id,
          config_.size, config_.interval * round);
    }
  }

  // Adds one round of storage reads or checkpoint writes. The storage NICs take the stripes in
  // turn.
  void storage(std::span<const sim::NicId> targets, std::int64_t round) {
    std::size_t turn = 0;
    for (const PatternNic& nic : nics_) {
      Bytes left = config_.size;
      for (std::int64_t stripes = config_.stripes; left > Bytes{}; --stripes) {
        const Bytes stripe{divide_up(left.count(), stripes)};
        const sim::NicId target = targets[turn++ % targets.size()];
        const bool reads = config_.pattern == Pattern::storage_read;
        add(reads ? target : nic.id, reads ? nic.id : target, stripe, config_.interval * round);
        left -= stripe;
      }
    }
  }

 private:
  void add(sim::NicId from, sim::NicId to, Bytes size, Time start) {
    flows_.push_back({.source = from, .destination = to, .size = size, .start = start});
  }

  const PatternConfig& config_;
  std::span<const PatternNic> nics_;
  std::uint64_t seed_;
  std::uint64_t job_;
  std::vector<Flow> flows_;
};

}  // namespace

std::vector<Flow> pattern_flows(const PatternConfig& config, std::span<const PatternNic> nics,
                                std::span<const sim::NicId> storage, std::uint64_t seed,
                                std::uint64_t job) {
  const bool stores = uses_storage(config.pattern);
  if (!stores && nics.size() < 2) throw JobError{"it needs at least two NICs"};
  if (stores && storage.empty()) {
    throw JobError{"its network has no storage; set fabric.storage.servers"};
  }
  if (config.interval.real() * static_cast<double>(config.rounds) > kEndOfTime.real() / 2) {
    throw JobError{"its rounds last longer than 13 days"};
  }
  check_flow_count(static_cast<double>(nics.size()) *
                   static_cast<double>(config.rounds * config.stripes));
  Generator generator{config, nics, seed, job};
  for (std::int64_t round = 0; round < config.rounds; ++round) {
    if (config.pattern == Pattern::poisson) generator.poisson();
    if (config.pattern == Pattern::permutation) generator.permutation(round);
    if (config.pattern == Pattern::incast) generator.incast(round);
    if (stores) generator.storage(storage, round);
  }
  return std::move(generator).take();
}

}  // namespace fabricsim::traffic
