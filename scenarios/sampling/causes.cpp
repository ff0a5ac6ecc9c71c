#include "scenarios/sampling/causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "sim/api/cause_rules.h"
#include "sim/base/even_sample.h"
#include "sim/base/format.h"
#include "sim/base/random.h"

namespace fabricsim::scenarios::sampling {
namespace {

using sim::CauseKind;
using sim::Findings;

// Finds the samples whose explanations stand for a transfer: those whose focus was most like it.
class Explanations {
 public:
  explicit Explanations(const SampledNetwork& network) : network_{network} {}

  const std::vector<const SceneRun*>& of(OperationId id, Situation situation) {
    const auto [entry, is_new] = known_.try_emplace({id, situation});
    if (!is_new) return entry->second;
    int best = 1;
    for (const SceneRun& run : network_.runs) {
      const int score = likeness(*run.scene, id, situation);
      if (score < best) continue;
      if (std::exchange(best, score) < score) entry->second.clear();
      entry->second.push_back(&run);
    }
    if (entry->second.empty()) entry->second = {&network_.alone[(*network_.operations)[id].family]};
    return entry->second;
  }

 private:
  [[nodiscard]] int likeness(const Scene& scene, OperationId id, Situation situation) const {
    const OperationId focus = scene.items[scene.focus].operation;
    const Operation& own = (*network_.operations)[id];
    const Operation& other = (*network_.operations)[focus];
    const auto is_free = [](Situation each) { return !is_full(each.crowding); };
    if (own.kind != other.kind || scene.situation.phase != situation.phase ||
        is_free(scene.situation) != is_free(situation)) {
      return 0;
    }
    if (own.family != other.family) return is_free(situation) ? 0 : 1;
    return 2 + (focus == id ? 2 : 0) + (scene.situation == situation ? 1 : 0);
  }

  const SampledNetwork& network_;
  std::map<std::pair<OperationId, Situation>, std::vector<const SceneRun*>> known_;
};

// The numbers that a network's first job and port have in the run.
struct Offsets {
  std::uint32_t job = 0;
  std::uint32_t port = 0;
};

// Returns the NICs and the bytes of an operation's first connection through the network.
Findings::Transfer first_message(const Operations& operations, OperationId id) {
  for (const sim::ConnectionLoad& load : operations.loads(id, false)) {
    if (operations.subnet().plan.connections[load.connection].queue_pair_count == 0) continue;
    const sim::ConnectionPlan route = operations.subnet().nic_route(load.connection);
    return {.source = route.source,
            .destination = route.destination,
            .size = Bytes{std::llround(load.bytes)},
            .start = {},
            .finish = {}};
  }
  return {};
}

class JobExplainer {
 public:
  JobExplainer(const SampledNetwork& network, std::uint32_t job, Offsets offsets,
               Findings& findings)
      : network_{network},
        operations_{*network.operations},
        job_{job},
        offsets_{offsets},
        findings_{findings},
        explanations_{network} {}

  // The first step and the one that lost most keep their details.
  void explain() {
    const Timeline::Job& job = network_.timeline.jobs[job_];
    std::optional<std::pair<std::size_t, Account>> worst;
    for (const StepPath& path : job.paths) {
      if (path.legs.empty() && operations_.jobs()[job_].flows != nullptr) continue;
      Account account = account_for(path);
      const bool is_finished = operations_.jobs()[job_].flows != nullptr
                                   ? job.is_finished
                                   : job.steps[path.step].times.finish != kNotReached;
      close(path, account, is_finished);
      if (path.step == 0) {
        add_details(findings_.steps.back(), account);
      } else if (!worst || account.lost > worst->second.lost) {
        worst = {findings_.steps.size() - 1, std::move(account)};
      }
    }
    if (worst) add_details(findings_.steps[worst->first], worst->second);
  }

 private:
  using Key = std::pair<CauseKind, std::string>;

  struct Sum {
    double lost_ps = 0;
    double largest_ps = 0;  // The largest part, from which `place` comes.
    Findings::Place place;
    std::optional<std::uint32_t> row{};
  };
  struct ShownLeg {
    Leg leg;
    double lost_ps = 0;
    double largest_ps = 0;
    const Sum* main_cause = nullptr;
  };
  struct Account {
    std::map<Key, Sum> sums;
    std::vector<ShownLeg> legs;
    std::map<std::size_t, double> lost_in_runs;  // By index into SampledNetwork::runs.
    double transfer_ps = 0;
    Time lost;
  };

  static void charge(Account& account, const Findings::Place& place, double lost_ps) {
    if (lost_ps <= 0) return;
    Sum& sum = account.sums[{place.kind, place.where}];
    sum.lost_ps += lost_ps;
    if (lost_ps > sum.largest_ps) std::tie(sum.largest_ps, sum.place) = std::tie(lost_ps, place);
    ShownLeg& shown = account.legs.back();
    shown.lost_ps += lost_ps;
    if (lost_ps > shown.largest_ps) {
      std::tie(shown.largest_ps, shown.main_cause) = std::pair{lost_ps, &sum};
    }
  }

  Account account_for(const StepPath& path) {
    Account account;
    for (const Leg& leg : path.legs) {
      account.legs.push_back({leg});
      if (leg.what.kind == Release::Kind::overrun) {
        charge(account, straggler(network_.timeline.overruns[leg.what.index]),
               (leg.finish - leg.start).real());
      } else {
        add_transfer(account, leg);
      }
    }
    return account;
  }

  [[nodiscard]] Findings::Place straggler(const Overrun& overrun) const {
    const sim::Subnet& subnet = operations_.subnet();
    const std::string where = sim::name_straggler(*subnet.jobs[job_], subnet.network, overrun.gpu);
    return {.kind = CauseKind::straggler,
            .port = {},
            .where = where,
            .evidence = sim::straggler_evidence(where, overrun.start, overrun.finish)};
  }

  [[nodiscard]] Findings::Place failure(const Transfer& transfer, Time stall) const {
    const sim::LinkMap& links = operations_.links();
    const auto is_before = [&](const SampledChange& each) {
      return each.phase <= transfer.situation.phase;
    };
    const auto after = std::ranges::partition_point(network_.changes, is_before);
    const Time at =
        links.phases()[(after == network_.changes.begin() ? after : after - 1)->phase].changed_at;
    const std::span changes =
        std::ranges::equal_range(operations_.subnet().faults.changes, at, {}, &sim::PortChange::at);
    // A switch that fails has the most ports among those that change.
    std::map<sim::NodeId, std::size_t> ports;
    for (const sim::PortChange& change : changes) ++ports[change.port.node];
    const auto& [node, count] =
        *std::ranges::max_element(ports, {}, [](auto& each) { return each.second; });
    const sim::Node& named = operations_.subnet().network.nodes[node];
    const sim::PortChange& first =
        *std::ranges::find(changes, node, [](auto& each) { return each.port.node; });
    const sim::PortIndex port = links.layout().index_of(first.port);
    const std::string where =
        count == named.ports.size() ? named.name : links.layout().name_port(port);
    return {.kind = CauseKind::failure,
            .port = port,
            .where = where,
            .evidence =
                fmt::format("{} {} at {}, and a transfer across it lost {}", where,
                            first.down ? "went down" : "came back", readable(at), readable(stall))};
  }

  // A transfer lost what it took beyond the ideal time of its samples. That is shared among the
  // causes as it was in those.
  void add_transfer(Account& account, const Leg& leg) {
    const Transfer& transfer = network_.timeline.transfers[leg.what.index];
    const Operation& operation = operations_[transfer.operation];
    const double on_path =
        (leg.finish - leg.start).real() / std::max(1.0, transfer.length().real());
    double length = transfer.length().real();
    account.transfer_ps += length * on_path;
    const auto stall = network_.stalls.find({transfer.operation, transfer.occurrence});
    if (stall != network_.stalls.end() && transfer.ends_transfer) {
      charge(account, failure(transfer, stall->second), stall->second.real() * on_path);
      length -= stall->second.real();
    }
    const std::vector<const SceneRun*>& runs =
        explanations_.of(transfer.operation, transfer.situation);
    for (const SceneRun* run : runs) {
      const std::optional<Findings>& seen = run->sample.findings;
      if (!seen || seen->losses.empty()) continue;
      const Findings& found = *seen;
      const Findings::Step& step = found.steps.front();
      const Item& focus = run->scene->items[run->scene->focus];
      const double tail = network_.timings[operation.family].tail().real();
      const double larger = transfer.work * operation.bytes /
                            std::max(1.0, focus.work * operations_[focus.operation].bytes);
      const double ideal = tail + (std::max(0.0, step.ideal.real() - tail) * larger);
      const double lost =
          std::max(0.0, length - ideal) * on_path / static_cast<double>(runs.size());
      for (const Findings::Loss& loss : found.losses) {
        charge(account, found.places[loss.place],
               lost * loss.lost.real() / std::max(1.0, (step.actual - step.ideal).real()));
      }
      if (run->scene->phase != sim::LinkMap::kHealthy) {
        account.lost_in_runs[run - network_.runs.data()] += lost;
      }
    }
  }

  std::uint32_t row_of(Findings::Place place, double lost_ps) {
    place.job = offsets_.job + job_;
    if (place.port) *place.port += offsets_.port;
    const auto [entry, is_new] = rows_.try_emplace(
        {place.kind, place.where}, static_cast<std::uint32_t>(findings_.places.size()), -1);
    auto& [row, most_ps] = entry->second;
    if (is_new) findings_.places.emplace_back();
    if (lost_ps > most_ps) std::tie(findings_.places[row], most_ps) = std::tie(place, lost_ps);
    return row;
  }

  // Keeps the kinds of cause and the places that an exact run would.
  void close(const StepPath& path, Account& account, bool is_finished) {
    const auto rounds = static_cast<double>(path.rounds);
    std::map<CauseKind, std::vector<Sum*>> by_kind;
    for (auto& [key, sum] : account.sums) by_kind[key.first].push_back(&sum);
    for (auto& [kind, sums] : by_kind) {
      double all = 0;
      for (const Sum* sum : sums) all += sum->lost_ps;
      if (all < sim::least_notable_loss(kind, path.length.real(), account.transfer_ps)) continue;
      // The lesser places of a sample have no name, and come last.
      std::ranges::stable_sort(sums, std::greater{}, [](const Sum* sum) {
        return std::pair{!sum->place.where.empty(), sum->lost_ps};
      });
      std::map<std::uint32_t, double> by_row;
      for (std::size_t rank = 0; rank < sums.size(); ++rank) {
        const Findings::Place elsewhere{.kind = kind, .port = {}, .where = {}, .evidence = {}};
        const std::uint32_t row =
            row_of(rank < sim::kPlacesPerKind ? sums[rank]->place : elsewhere, sums[rank]->lost_ps);
        sums[rank]->row = row;
        by_row[row] += sums[rank]->lost_ps;
      }
      for (const auto& [row, lost_ps] : by_row) {
        const Time lost{static_cast<std::int64_t>(lost_ps / rounds)};
        findings_.losses.push_back({path.step, row, lost});
        account.lost += lost;
      }
    }
    const Time actual = path.length / path.rounds;
    findings_.steps.push_back({.job = offsets_.job + job_,
                               .step = path.step,
                               .ideal = actual - account.lost,
                               .actual = actual,
                               .finished = is_finished,
                               .legs = std::ssize(path.legs)});
  }

  void add_details(Findings::Step& step, Account& account) {
    step.detailed = true;
    std::ranges::stable_sort(account.legs, std::greater{}, &ShownLeg::lost_ps);
    account.legs.resize(std::min(account.legs.size(), sim::kMostLegsShown));
    std::ranges::stable_sort(account.legs, {},
                             [](const ShownLeg& shown) { return shown.leg.start; });
    Time earliest;
    for (const ShownLeg& shown : account.legs) {
      if (shown.leg.start < earliest) continue;  // Rounds of flows may overlap.
      earliest = shown.leg.finish;
      add_leg(step, shown);
    }
    if (account.lost_in_runs.empty()) return;
    const auto most =
        std::ranges::max_element(account.lost_in_runs, {}, [](auto& each) { return each.second; });
    if (const auto& seen = network_.runs[most->first].sample.findings) add_pause_tree(step, *seen);
  }

  void add_leg(const Findings::Step& step, const ShownLeg& shown) {
    Findings::Leg& row = findings_.legs.emplace_back(step.job, step.step);
    if (shown.leg.what.kind == Release::Kind::overrun) {
      row.kind = sim::WaitKind::overrun;
      row.source = row.destination = network_.timeline.overruns[shown.leg.what.index].gpu;
    } else {
      const Findings::Transfer message =
          first_message(operations_, network_.timeline.transfers[shown.leg.what.index].operation);
      std::tie(row.source, row.destination, row.size) =
          std::tie(message.source, message.destination, message.size);
    }
    row.start = shown.leg.start;
    row.finish = shown.leg.finish;
    if (shown.main_cause != nullptr) row.place = shown.main_cause->row;
    if (row.place) row.lost = Time{std::llround(shown.lost_ps)};
  }

  // The pauses and their victims are those of one sample.
  void add_pause_tree(Findings::Step& step, const Findings& seen) {
    const auto first = static_cast<std::uint32_t>(findings_.pauses.size());
    for (Findings::Pause pause : seen.pauses) {
      std::tie(pause.job, pause.step) = std::tie(step.job, step.step);
      pause.port += offsets_.port;
      if (pause.parent) *pause.parent += first;
      findings_.pauses.push_back(std::move(pause));
    }
    for (Findings::Victim victim : seen.victims) {
      std::tie(victim.job, victim.step) = std::tie(step.job, step.step);
      victim.owner += offsets_.job;
      victim.held_at += first;
      findings_.victims.push_back(victim);
    }
    step.victims = seen.steps.front().victims;
  }

  const SampledNetwork& network_;
  const Operations& operations_;
  std::uint32_t job_;
  Offsets offsets_;
  Findings& findings_;
  Explanations explanations_;
  // Each place's row, and the most that it cost in one step.
  std::map<Key, std::pair<std::uint32_t, double>> rows_;
};

}  // namespace

sim::Findings find_causes(std::span<const SampledNetwork> networks, const sim::Results& results,
                          std::int64_t sample_rows) {
  Findings findings;
  findings.holds_in_run = results.totals.pfc_pauses;
  sim::EvenSample<Findings::Transfer> transfers{static_cast<std::size_t>(sample_rows)};
  sim::EvenSample<Findings::Hold> holds{static_cast<std::size_t>(sample_rows)};
  std::uint64_t holds_seen = 0;
  Offsets offsets;
  for (const SampledNetwork& network : networks) {
    const Operations& operations = *network.operations;
    for (std::uint32_t job = 0; job < network.timeline.jobs.size(); ++job) {
      JobExplainer{network, job, offsets, findings}.explain();
    }
    for (const Transfer& transfer : network.timeline.transfers) {
      if (!operations[transfer.operation].uses_network) continue;
      const std::uint64_t draw = fold(0, findings.transfers_in_run++);
      if (draw > transfers.highest_draw()) continue;
      Findings::Transfer row = first_message(operations, transfer.operation);
      row.job = offsets.job + operations[transfer.operation].job;
      row.size = Bytes{std::llround(row.size.real() * transfer.work)};
      row.start = transfer.start;
      row.finish = std::min(transfer.finish, results.end);
      transfers.offer(draw, row);
    }
    for (const SceneRun& run : network.runs) {
      if (!run.sample.findings) continue;
      for (Findings::Hold hold : run.sample.findings->holds) {
        hold.port += offsets.port;
        if (hold.finish <= results.end) holds.offer(fold(0, holds_seen++), hold);
      }
    }
    offsets.job += network.timeline.jobs.size();
    offsets.port += operations.links().layout().port_count();
  }
  findings.transfers = transfers.take_by(&Findings::Transfer::start);
  findings.holds = holds.take_by(&Findings::Hold::start);
  findings.holds.resize(std::min<std::size_t>(findings.holds.size(), findings.holds_in_run));
  return findings;
}

}  // namespace fabricsim::scenarios::sampling
