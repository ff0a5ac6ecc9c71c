#include "scenarios/sampling/causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "scenarios/sampling/explaining_samples.h"
#include "scenarios/sampling/ideal_of_flows.h"
#include "sim/api/cause_rules.h"
#include "sim/base/even_sample.h"
#include "sim/base/format.h"
#include "sim/base/random.h"

namespace fabricsim::scenarios::sampling {
namespace {

using sim::CauseKind;
using sim::Findings;

// A transfer may lose up to this many times what its samples lost, for the same causes.
constexpr double kMostTimesSample = 2;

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

// Returns the share of a ring's loops that a scene has left out of its focus. A larger buffer would
// spare the call those loops, and so their latency.
double share_in_further_loops(const Scene& scene) {
  const Item& focus = scene.items[scene.focus];
  const traffic::Call& call = focus.replayed.plan.call;
  const bool loops = !scene.is_whole_step && focus.replayed.prepared != nullptr &&
                     call.protocol == traffic::Protocol::simple && call.algorithm->has_ring_chunks;
  return loops ? std::max(0.0, 1 - (focus.work / call.share_of_rounds)) : 0;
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
        samples_{network},
        ideal_{operations_.subnet().jobs[job]->ideal_step_time()} {
    if (!is_of_flows() || !network.timeline.jobs[job].is_finished) return;
    ideal_ = ideal_of_flows(network, job);
  }

  // The first step and the one that lost most keep their details.
  void explain() {
    const Timeline::Job& job = network_.timeline.jobs[job_];
    std::optional<std::pair<std::size_t, Account>> worst;
    for (const StepPath& path : job.paths) {
      if (path.legs.empty() && is_of_flows()) continue;
      Account account = account_for(path);
      const bool is_finished =
          is_of_flows() ? job.is_finished : job.steps[path.step].times.finish != kNotReached;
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
    double granted = 0;  // See sim::Claims.
  };
  struct ShownLeg {
    Leg leg;
    double lost_ps = 0;
    double largest_ps = 0;
    const Sum* main_cause = nullptr;
  };
  // How much of a transfer counts for a step, and what share that is of all the step's transfers.
  struct Weight {
    double of_transfer = 0;
    double of_step = 0;
  };
  struct Account {
    std::map<Key, Sum> sums;
    std::vector<ShownLeg> legs;
    std::map<std::size_t, double> lost_in_runs;  // By index into SampledNetwork::runs.
    double transfer_ps = 0;
    Time lost;
  };

  [[nodiscard]] bool is_of_flows() const { return operations_.jobs()[job_].flows != nullptr; }

  // `shown` is null for what was lost off the path.
  void charge(Account& account, ShownLeg* shown, const Findings::Place& place,
              double lost_ps) const {
    if (lost_ps <= 0 || (is_of_flows() && sim::Claims::is_for_travel(place.kind))) return;
    Sum& sum = account.sums[{place.kind, place.where}];
    sum.lost_ps += lost_ps;
    if (lost_ps > sum.largest_ps) std::tie(sum.largest_ps, sum.place) = std::tie(lost_ps, place);
    if (shown == nullptr) return;
    shown->lost_ps += lost_ps;
    if (lost_ps > shown->largest_ps) {
      std::tie(shown->largest_ps, shown->main_cause) = std::pair{lost_ps, &sum};
    }
  }

  Account account_for(const StepPath& path) {
    Account account;
    double in_transfers = 1;
    for (const Leg& leg : path.legs) {
      if (leg.what.kind == Release::Kind::transfer) in_transfers += (leg.finish - leg.start).real();
    }
    for (const Leg& leg : path.legs) {
      ShownLeg& shown = account.legs.emplace_back(leg);
      const double length = (leg.finish - leg.start).real();
      if (leg.what.kind == Release::Kind::overrun) {
        charge(account, &shown, straggler(network_.timeline.overruns[leg.what.index]), length);
        continue;
      }
      const Transfer& transfer = network_.timeline.transfers[leg.what.index];
      add_transfer(account, &shown, transfer,
                   {length / std::max(1.0, transfer.length().real()), length / in_transfers});
    }
    if (!is_of_flows()) add_calls_within_domains(account, path);
    return account;
  }

  // The timeline has those calls on no path, so they count as they do for the mean rank.
  void add_calls_within_domains(Account& account, const StepPath& path) {
    const double ranks = operations_.jobs()[job_].program->program().ranks();
    if (path.step == 0) {
      for (const Operation& operation : operations_.all()) {
        if (operation.job != job_ || operation.uses_network || operation.is_write()) continue;
        calls_within_domains_[operation.family] += operation.per_step * operation.ranks / ranks;
      }
      for (const Transfer& transfer : network_.timeline.transfers) {
        const Operation& operation = operations_[transfer.operation];
        if (operation.job != job_ || operation.uses_network || operation.is_write()) continue;
        crowded_within_domains_.emplace(transfer.start, &transfer);
      }
    }
    for (const auto& [family, calls] : calls_within_domains_) {
      const SceneRun& alone = network_.alone[family];
      add_sample(account, nullptr, alone, calls / alone.scene->items.front().work, 0);
    }
    const Time start = network_.timeline.jobs[job_].steps[path.step].times.start;
    for (auto each = crowded_within_domains_.lower_bound(start);
         each != crowded_within_domains_.end() && each->first < start + path.length; ++each) {
      const Transfer& transfer = *each->second;
      add_transfer(account, nullptr, transfer,
                   {operations_[transfer.operation].ranks / ranks,
                    transfer.length().real() / path.length.real() *
                        operations_[transfer.operation].ranks / ranks});
    }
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

  // Charges the causes that a sample found, so many times over.
  void add_sample(Account& account, ShownLeg* shown, const SceneRun& run, double travels,
                  double delays) {
    const std::optional<Findings>& seen = run.sample.findings;
    if (!seen) return;
    account.transfer_ps += travels * seen->steps.front().in_transfers.real();
    for (const Findings::Loss& loss : seen->losses) {
      const Findings::Place& place = seen->places[loss.place];
      const bool is_travel = sim::Claims::is_for_travel(place.kind);
      const double repeated =
          place.kind == CauseKind::latency ? share_in_further_loops(*run.scene) : 0;
      charge(account, shown, place,
             loss.lost.real() * (is_travel ? travels : delays) * (1 - repeated));
      if (repeated > 0) {
        Findings::Place window = place;
        window.kind = CauseKind::window;
        charge(account, shown, window, loss.lost.real() * travels * repeated);
      }
      if (!is_travel && run.scene->phase != sim::LinkMap::kHealthy) {
        account.lost_in_runs[&run - network_.runs.data()] += loss.lost.real() * delays;
      }
    }
  }

  // A transfer lost what it took beyond the time of its samples without their delays. That is
  // shared among the causes as it was in those.
  void add_transfer(Account& account, ShownLeg* shown, const Transfer& transfer, Weight weight) {
    const Operation& operation = operations_[transfer.operation];
    double length = transfer.length().real();
    const auto stall = network_.stalls.find({transfer.operation, transfer.occurrence});
    if (stall != network_.stalls.end() && transfer.ends_transfer) {
      charge(account, shown, failure(transfer, stall->second),
             stall->second.real() * weight.of_transfer);
      length -= stall->second.real();
    }
    const std::vector<const SceneRun*>& runs = samples_.of(transfer.operation, transfer.situation);
    const double each = 1 / static_cast<double>(runs.size());
    for (const SceneRun* run : runs) {
      const std::optional<Findings>& seen = run->sample.findings;
      if (!seen) continue;
      if (run->scene->is_whole_step) {
        add_sample(account, shown, *run, each * weight.of_step, each * weight.of_step);
        continue;
      }
      const Findings::Step& step = seen->steps.front();
      const Item& focus = run->scene->items[run->scene->focus];
      const double tail = network_.timings[operation.family].tail().real();
      const double larger = transfer.work * operation.bytes /
                            std::max(1.0, focus.work * operations_[focus.operation].bytes);
      const double undelayed = tail + (std::max(0.0, step.ideal.real() - tail) * larger);
      const double delays =
          std::clamp((length - undelayed) / std::max(1.0, (step.actual - step.ideal).real()), 0.0,
                     kMostTimesSample * std::max(1.0, larger));
      add_sample(account, shown, *run, each * weight.of_transfer * larger,
                 each * weight.of_transfer * delays);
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
    sim::Claims claims;
    for (auto& [key, sum] : account.sums) {
      by_kind[key.first].push_back(&sum);
      claims.add(key.first, sum.lost_ps / rounds);
    }
    const Time actual = path.length / path.rounds;
    const Time ideal =
        is_finished && ideal_ ? *ideal_ : actual - Time{std::llround(claims.for_delays())};
    const Findings::Step& step = findings_.steps.emplace_back(
        Findings::Step{.job = offsets_.job + job_,
                       .step = path.step,
                       .ideal = std::clamp(ideal, Time{}, actual),
                       .actual = actual,
                       .finished = is_finished,
                       .legs = std::ssize(path.legs),
                       .rounds = path.rounds,
                       .in_transfers = Time{std::llround(account.transfer_ps / rounds)}});
    const std::size_t first_loss = findings_.losses.size();
    for (auto& [kind, sums] : by_kind) {
      const double granted = claims.share_granted(kind, step);
      if (granted == 0) continue;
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
        sums[rank]->granted = granted;
        by_row[row] += granted * sums[rank]->lost_ps;
      }
      for (const auto& [row, lost_ps] : by_row) {
        const Time lost{static_cast<std::int64_t>(lost_ps / rounds)};
        findings_.losses.push_back({path.step, row, lost});
        account.lost += lost;
      }
    }
    const Time left = sim::absorb_rounding(std::span{findings_.losses}.subspan(first_loss),
                                           step.actual - step.ideal - account.lost);
    if (left > Time{}) {
      findings_.losses.push_back({path.step, row_of(sim::unexplained_place(job_), 0), left});
    }
    account.lost = step.actual - step.ideal;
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
    if (shown.main_cause == nullptr) return;
    row.place = shown.main_cause->row;
    row.lost = std::min(row.finish - row.start,
                        Time{std::llround(shown.lost_ps * shown.main_cause->granted)});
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
  ExplainingSamples samples_;
  std::optional<Time> ideal_;
  std::map<std::uint32_t, double> calls_within_domains_;  // By family, for the mean rank in a step.
  std::multimap<Time, const Transfer*> crowded_within_domains_;  // By their starts.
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
