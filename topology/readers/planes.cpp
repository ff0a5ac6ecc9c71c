// Planes share no switch, but neither do the rails of a rail-only fabric. Islands of switches are
// planes only where single NICs span them.
#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <set>

#include "topology/readers/recognition.h"
#include "topology/tally.h"

namespace fabricsim::topology::readers {
namespace {

using Span = std::map<BoxId, int>;  // The cables of one NIC or server, by island.

// By BoxId: the first switch of those that cables between switches join it to.
std::vector<BoxId> find_islands(const Survey& survey) {
  boost::disjoint_sets_with_storage<> sets{survey.boxes.size()};
  for (const Cable& cable : survey.cables) {
    if (survey.boxes[cable.ends[0].box].is_server()) continue;
    sets.union_set(std::size_t{cable.ends[0].box}, std::size_t{cable.ends[1].box});
  }
  std::unordered_map<std::size_t, BoxId> first_of;
  std::vector<BoxId> islands;
  islands.reserve(survey.boxes.size());
  for (std::size_t id = 0; id < survey.boxes.size(); ++id) {
    islands.push_back(first_of.try_emplace(sets.find_set(id), id).first->second);
  }
  return islands;
}

// Votes, by island, for its place among the islands that a NIC spans.
std::map<BoxId, Tally<int>> vote_by_nics(const Survey& survey, const std::vector<BoxId>& islands) {
  constexpr std::int64_t kWholeServer = -1;
  std::map<std::pair<BoxId, std::int64_t>, Span> spans;
  std::set<BoxId> with_spines;
  for (const Cable& cable : survey.cables) {
    const auto& [lower, upper] = cable.ends;
    if (!survey.boxes[lower.box].is_server()) {
      with_spines.insert(islands[upper.box]);
      continue;
    }
    std::int64_t nic = kWholeServer;
    if (lower.adapter) nic = *lower.adapter;
    if (lower.nic) nic = *lower.nic;
    ++spans[{lower.box, nic}][islands[upper.box]];
  }
  // Where the file does not group ports into NICs, planes show as equal shares of a server's
  // ports. A share of one port is a rail.
  const auto width = [&](std::int64_t nic, const Span& span) -> std::size_t {
    const bool is_even = std::ranges::all_of(span, [&](const auto& share) {
      return share.second > 1 && share.second == span.begin()->second &&
             with_spines.contains(share.first);
    });
    return nic != kWholeServer || is_even ? span.size() : 1;
  };
  Tally<std::size_t> usual;
  for (const auto& [owner, span] : spans) usual.add(width(owner.second, span));

  std::map<BoxId, Tally<int>> votes;
  for (const auto& [owner, span] : spans) {
    if (usual.winner() == 1 || width(owner.second, span) != usual.winner()) continue;
    int place = 0;
    for (const auto& share : span) votes[share.first].add(place++);
  }
  return votes;
}

}  // namespace

void recognise_planes(Survey& survey) {
  const std::vector<BoxId> islands = find_islands(survey);
  std::map<BoxId, Tally<int>> votes;
  for (BoxId id = 0; id < islands.size(); ++id) {
    const Box& box = survey.boxes[id];
    if (box.plane && !box.is_server()) votes[islands[id]].add(*box.plane);
  }
  if (votes.empty()) votes = vote_by_nics(survey, islands);

  const auto plane_of = [&](BoxId id) {
    return survey.boxes[id].plane.value_or(votes[islands[id]].winner());
  };
  std::map<int, int> numbers;
  for (BoxId id = 0; id < islands.size(); ++id) {
    if (!survey.boxes[id].is_server()) numbers[plane_of(id)];
  }
  int next = 0;
  for (auto& entry : numbers) entry.second = next++;
  for (BoxId id = 0; id < islands.size(); ++id) {
    survey.boxes[id].plane = survey.boxes[id].is_server() ? 0 : numbers[plane_of(id)];
  }
}

}  // namespace fabricsim::topology::readers
