#include "traffic/training/rank_groups.h"

#include <map>

namespace fabricsim::traffic {
namespace {

using enum GroupRole;

struct Place {
  std::int64_t stage = 0;
  std::int64_t in_stage = 0;  // Counts the stage's ranks.
  std::int64_t tensor = 0;
  std::int64_t context = 0;
  std::int64_t data = 0;
  std::int64_t copy = 0;  // Counts the ranks that differ only in `context` and `data`.
};

std::vector<Place> places_of(const TrainingSetup& setup, Rank ranks) {
  const std::array degrees{setup.tensor, setup.context, ranks / setup.ranks_per_replica(),
                           setup.pipeline};
  std::vector<Place> places(ranks);
  std::vector<std::int64_t> in_stage(setup.pipeline);
  std::vector<std::int64_t> copies(setup.pipeline * setup.tensor);
  for (Rank rank = 0; rank < ranks; ++rank) {
    std::array<std::int64_t, 4> digits{};
    std::int64_t rest = rank;
    for (const Dimension dimension : setup.order) {
      const auto index = static_cast<std::size_t>(dimension);
      digits[index] = rest % degrees[index];
      rest /= degrees[index];
    }
    const auto [in_tensor, in_context, replica_number, stage] = digits;
    places[rank] = {.stage = stage,
                    .in_stage = in_stage[stage]++,
                    .tensor = in_tensor,
                    .context = in_context,
                    .data = replica_number,
                    .copy = copies[(stage * setup.tensor) + in_tensor]++};
  }
  return places;
}

// Adds the pairs between stages. The first and the last stage may lack some.
void add_pipeline_groups(const TrainingSetup& setup, std::span<const Place> places,
                         Program& program) {
  const std::int64_t last = setup.pipeline - 1;
  std::vector<std::vector<Rank>> lines(places.size() / setup.pipeline);
  for (Rank rank = 0; rank < places.size(); ++rank) lines[places[rank].in_stage].push_back(rank);
  const auto add_pair = [&](const std::string& kind, Rank first, GroupRole first_role, Rank second,
                            GroupRole second_role) {
    const auto group = static_cast<std::uint32_t>(program.groups.size());
    program.groups.push_back({.kind = kind, .ranks = {first, second}});
    program.rank_setups[first].memberships[static_cast<std::size_t>(first_role)] = {group, 0};
    program.rank_setups[second].memberships[static_cast<std::size_t>(second_role)] = {group, 1};
  };
  for (Program::RankSetup& rank : program.rank_setups) {
    rank.memberships.resize(static_cast<std::size_t>(embedding) + 1, Program::kNoGroup);
  }
  for (const std::vector<Rank>& line : lines) {
    for (std::int64_t stage = 0; stage < (setup.virtual_stages > 1 ? setup.pipeline : last);
         ++stage) {
      const Rank next = line[(stage + 1) % setup.pipeline];
      add_pair("pipeline", line[stage], activations_out, next, activations_in);
      add_pair("pipeline", next, gradients_out, line[stage], gradients_in);
    }
    if (setup.stages_share_embedding()) {
      add_pair("embedding", line.front(), embedding, line.back(), embedding);
    }
  }
}

}  // namespace

RankGroups::RankGroups(const TrainingSetup& setup, Rank ranks, Program& program) {
  const std::vector<Place> places = places_of(setup, ranks);
  for (const Place& place : places) {
    program.rank_setups.push_back({.script = static_cast<std::uint32_t>(place.stage)});
  }
  // The ranks of a stage for which key_of(place) is the same make one group.
  const auto add = [&](GroupRole role, const std::string& kind, const auto& key_of) {
    std::map<std::pair<std::int64_t, std::pair<std::int64_t, std::int64_t>>, std::vector<Rank>>
        groups;
    for (Rank rank = 0; rank < ranks; ++rank) {
      groups[{places[rank].stage, key_of(places[rank])}].push_back(rank);
    }
    sizes_[static_cast<std::size_t>(role)] = ranks / std::ssize(groups);
    for (auto& [key, members] : groups) program.add_group(kind, std::move(members));
  };
  const std::int64_t copies = ranks / setup.tensor / setup.pipeline;
  const std::int64_t shard = setup.shard_size(copies);
  add(tensor, "tensor", [](const Place& at) { return std::pair{at.data, at.context}; });
  add(context, "context", [](const Place& at) { return std::pair{at.data, at.tensor}; });
  add(data, "data", [&](const Place& at) { return std::pair{at.copy / shard, at.tensor}; });
  add(replica, "replica", [&](const Place& at) { return std::pair{at.copy % shard, at.tensor}; });

  const std::int64_t narrow = setup.expert_tensor_size();
  const std::int64_t wide = narrow * setup.expert;  // The ranks that hold every expert once.
  const std::int64_t per_shard = shard * setup.tensor;
  add(expert_tensor, "expert tensor",
      [&](const Place& at) { return std::pair{at.in_stage / narrow, 0}; });
  add(expert, "expert", [&](const Place& at) {
    return std::pair{at.in_stage / wide, setup.uses_deepep() ? 0 : at.in_stage % narrow};
  });
  add(expert_data, "expert data",
      [&](const Place& at) { return std::pair{at.in_stage / per_shard, at.in_stage % wide}; });
  add(expert_replica, "replica",
      [&](const Place& at) { return std::pair{at.in_stage % per_shard, 0}; });
  add_pipeline_groups(setup, places, program);
}

}  // namespace fabricsim::traffic
