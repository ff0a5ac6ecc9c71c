// A program on the GPUs that it has been given: its collectives' channels, its connections and its
// volume. It is immutable, and does not depend on the job's pace.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "traffic/collectives/communicators.h"
#include "traffic/programs/program.h"

namespace fabricsim::traffic {

// The communication of one kind of group in one step.
struct KindTotals {
  std::string kind;
  double calls = 0;
  double bytes = 0;  // The sum of the calls' sizes.
  Time time{};       // From each call until its end, including the wait for other ranks.
  Time waited{};     // For how long ranks did nothing but wait for it (see WaitLedger).
};

struct ProgramPlan {
  // One rank's part in one group.
  struct Member {
    Rank rank = 0;
    std::uint32_t kind = 0;  // An index into `kinds`.
    bool is_first = false;
  };

  // One request that the groups of one kind and shape make.
  struct DistinctCall {
    const CallPlan* plan = nullptr;
    Rank ranks = 0;                      // In each group.
    std::uint32_t kind = 0;              // An index into `kinds`.
    Communicators::MemberId member = 0;  // Of the first such group.
  };

  struct RankRange {
    Rank first = 0;
    Rank count = 0;
  };

  // `gpus_by_rank` has the GPUs of each server together. `find_trees` is set if the job may use
  // SHARP. Throws JobError.
  ProgramPlan(std::shared_ptr<const Program> source, std::vector<Gpu> gpus_by_rank,
              const Method& method, const TreeFinder& find_trees = {});
  ProgramPlan(const ProgramPlan&) = delete;  // `collectives` points into itself.
  ProgramPlan& operator=(const ProgramPlan&) = delete;

  [[nodiscard]] bool has_sends() const { return !send_connections.empty(); }

  std::shared_ptr<const Program> program;
  std::vector<Gpu> gpus;             // By rank.
  std::vector<sim::NodeId> servers;  // In the order of their ranks.
  std::unordered_map<sim::NodeId, RankRange> ranks_on;
  Volume volume;  // The traffic of one step.
  std::vector<DistinctCall> calls;
  std::vector<KindTotals> kinds;  // Summed over all ranks, and without times.

  Communicators collectives;
  std::vector<Communicators::MemberId> first_members;  // By group.
  std::vector<Member> members;

  // The collectives' connections come first. Then each pair of ranks with sends has one.
  std::vector<sim::Connection> connections;
  sim::ConnectionId first_send_connection = 0;
  std::vector<std::pair<Rank, Rank>> send_pairs;  // The sender and the receiver of each of those.
  std::map<std::pair<Rank, Rank>, sim::ConnectionId> send_connections;
  std::uint32_t send_kind = 0;  // An index into `kinds`.

 private:
  std::uint32_t kind_called(const std::string& name);
  void prepare_collectives(const TreeFinder& find_trees);
  void prepare_sends(sim::Priority priority);
};

}  // namespace fabricsim::traffic
