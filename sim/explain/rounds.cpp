#include "sim/explain/rounds.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fabricsim::sim {
namespace {

constexpr std::size_t kFlowsExamined = 4096;
constexpr std::size_t kFlowsPerRound = 512;

struct Examined {
  Leg flow;
  std::vector<Share> shares;
  double lost_ps = 0;  // Beyond its own ideal time, of which the shares may explain only a part.
};

// Returns at most `most` evenly spaced items, the last one among them.
template <class Item>
std::vector<Item> sample_of(std::span<const Item> items, std::size_t most) {
  const std::size_t count = std::min(items.size(), most);
  std::vector<Item> sample;
  for (std::size_t each = 1; each <= count; ++each) {
    sample.push_back(items[(each * items.size() / count) - 1]);
  }
  return sample;
}

double idle_latency(const Recording& recording, const Leg& flow) {
  return latency_of(recording, flow, path_of(recording, flow, Direction::data));
}

// Each moment beyond the ideal is shared equally among the flows that are still under way. So a
// cause is worth only what would not be lost to another anyway. Returns the round's lost time.
double share_out(std::span<const Examined> flows, double ideal, const Places& places,
                 Account& account) {
  double reached = ideal;
  double due = 0;
  for (std::size_t index = 0; index < flows.size(); ++index) {
    const auto& [flow, shares, lost_ps] = flows[index];
    if (flow.span.length() <= ideal) continue;
    due += (flow.span.length() - reached) / static_cast<double>(flows.size() - index);
    reached = flow.span.length();
    for (Share share : shares) {
      share.lost_ps *= due / lost_ps;
      account.add_share(places, share);
    }
  }
  return reached - ideal;
}

}  // namespace

Rounds account_for_rounds(std::vector<Leg> flows, const Recording& recording,
                          Attribution& attribution, const Places& places, Account& account) {
  std::ranges::stable_sort(flows, {},
                           [](const Leg& flow) { return std::pair{flow.span.from, flow.span.to}; });
  std::vector<std::span<const Leg>> rounds;
  std::size_t largest = 1;
  for (auto first = flows.begin(); first != flows.end(); first += std::ssize(rounds.back())) {
    rounds.emplace_back(first, std::find_if(first, flows.end(), [&](const Leg& flow) {
                          return flow.span.from != first->span.from;
                        }));
    largest = std::max(largest, rounds.back().size());
  }
  const std::vector sample =
      sample_of<std::span<const Leg>>(rounds, kFlowsExamined / std::min(largest, kFlowsPerRound));

  double total = 0;
  double total_ideal = 0;
  double most_lost = -1;
  Examined shown;
  for (const std::span<const Leg> round : sample) {
    SenderLoads loads{recording.subnet, recording.layout};
    for (const Leg& flow : round) loads.add(flow.subject, flow.size);
    const Leg& busiest = *std::ranges::max_element(
        round, {}, [&](const Leg& flow) { return loads.of_sender(flow.subject); });
    double ideal = loads.of_sender(busiest.subject) + idle_latency(recording, busiest);
    double undelayed = 0;  // The round's length without the delays that the rules find.
    std::vector<Examined> examined;
    for (Leg flow : sample_of(round, kFlowsPerRound)) {
      flow.round_ps = loads.of_sender(flow.subject);
      const double best = *flow.round_ps + idle_latency(recording, flow);
      ideal = std::max(ideal, best);
      Examined& each = examined.emplace_back(flow, attribution.split({&flow, 1}));
      for (const Share& share : each.shares) each.lost_ps += share.lost_ps;
      undelayed = std::max(undelayed, flow.span.length() - each.lost_ps);
      each.lost_ps =
          std::max({1.0, each.lost_ps, flow.size == Bytes{} ? 0 : flow.span.length() - best});
    }
    total += round.back().span.length();
    // A flow that was cut short has no size to go by.
    if (std::ranges::count(round, Bytes{}, &Leg::size) > 0) ideal = undelayed;
    total_ideal += std::min(ideal, round.back().span.length());
    if (const double lost = share_out(examined, ideal, places, account); lost > most_lost) {
      most_lost = lost;
      shown = examined.back();
    }
  }
  if (sample.empty()) return {};
  account.add_transfer_time(total);
  account.show_path(places, {&shown.flow, 1}, shown.shares);
  const auto count = static_cast<double>(sample.size());
  return {.count = count,
          .mean = Time{std::llround(total / count)},
          .ideal = Time{std::llround(total_ideal / count)},
          .in_job = std::ssize(rounds),
          .exact = sample.size() == rounds.size() && largest <= kFlowsPerRound};
}

Time ideal_of_chain(std::span<const Leg> flows, std::span<const Leg> path, Span whole,
                    const Recording& recording) {
  double ideal = whole.length();
  for (const Leg& flow : path) {
    ideal -= flow.span.length() - idle_latency(recording, flow) -
             sending_time(recording.subnet, recording.layout, flow.subject, flow.size);
  }
  SenderLoads loads{recording.subnet, recording.layout};
  for (const Leg& flow : flows) {
    loads.add(flow.subject, flow.size);
    ideal = std::max(ideal, loads.of_sender(flow.subject));
  }
  return Time{std::llround(ideal)};
}

}  // namespace fabricsim::sim
