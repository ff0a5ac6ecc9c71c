// Why a run, a job or a step took as long as it did, from its result file (docs/guide/explain.md).
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/units.h"

namespace fabricsim::tools {

struct Scope {
  std::optional<std::string> job;    // Unset: all.
  std::optional<std::int64_t> step;  // Likewise.
  std::int64_t training_steps = 100'000;
};

struct Suggestion {
  std::string what;               // Such as "Spray packets over all paths".
  std::vector<std::string> sets;  // Each a KEY=VALUE.

  // As --set options that a shell passes on unchanged.
  [[nodiscard]] std::string options() const;
};

struct Cause {
  std::string kind;   // Such as "ecmp_collision".
  std::string where;  // The worst place.
  std::string job;    // The one that lost most there.
  Time lost;          // At all places.
  Time lost_there;
  std::vector<std::string> elsewhere;  // The next worst places.
  std::string evidence;
  std::vector<Suggestion> suggestions;  // The most promising first.
};

struct JobTimes {
  std::string job;
  // Sums over its steps. A job of independent flows has the mean round, as one step.
  std::int64_t steps = 0;
  Time ideal;
  Time actual;
  std::int64_t gpus = 0;
  // Over Scope::training_steps. Unset for a job of flows, or one that did not finish.
  std::optional<double> lost_gpu_hours;
};

// One transfer of a critical path, or one rank's overlong compute.
struct PathLeg {
  std::string what;  // "data", "clear-to-send", "ack" or "straggler".
  std::int64_t source = 0;
  std::int64_t destination = 0;
  Bytes bytes;
  Time start;
  Time finish;
  Time lost;
  std::string cause;  // The kind that took most of `lost`, or empty.
  std::string where;
};

// A root is a port that congested. Each other port was held because of its parent.
struct PauseNode {
  std::size_t port = 0;               // A row of /ports.
  std::string name;                   // Such as "leaf1 port 0 (to server16)".
  std::optional<std::size_t> parent;  // An earlier node.
  int depth = 0;
  Time first;  // When it was first held; for a root, when it first had another held.
  Time held;
};

// A flow that a pause tree held, and that never crossed its root.
struct Victim {
  std::string job;
  std::int64_t source = 0;
  std::int64_t destination = 0;
  std::size_t held_at = 0;  // A node of the tree.
};

// Of one kind of link, as shares of its rate.
struct LinkUse {
  struct Peak {
    Time window;
    double all_links = 0;
    std::optional<double> one_link;
  };
  std::string links;  // Such as "leaf to spine".
  double mean = 0;
  std::vector<Peak> peaks;  // The shortest window first.
};

struct Explanation {
  std::string headline;            // The answer, in one sentence.
  std::vector<std::string> notes;  // What limits it.
  bool completed = false;
  // False if the file holds no record of causes. Then none are known, healthy or not.
  bool recorded = false;
  Time ideal;  // Sums over `jobs`.
  Time actual;
  std::vector<JobTimes> jobs;
  std::vector<Cause> causes;  // Worst first. They add up to actual - ideal.

  // The path and the tree are of one step: the one asked for, or else the one that lost most.
  std::string shown_job;
  std::int64_t shown_step = 0;
  std::vector<PathLeg> critical_path;  // In order of time.
  std::vector<PauseNode> pause_tree;   // Tree by tree, the one that began first at the front.
  std::vector<Victim> victims;         // The first few.
  std::int64_t victim_count = 0;

  std::vector<LinkUse> utilisation;  // Of the whole run.
};

// Throws InputError for a file that is not a run's, or a job or step that it lacks.
Explanation explain(const std::filesystem::path& path, const Scope& scope = {});

}  // namespace fabricsim::tools
