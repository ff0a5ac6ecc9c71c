// Explains from a result file why a run, a job or a step took as long as it did
// (docs/guide/explain.md).
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/units.h"

namespace fabricsim::tools {

struct Scope {
  std::optional<std::string> job;    // If unset, all jobs are explained.
  std::optional<std::int64_t> step;  // If unset, all steps are explained.
  std::int64_t training_steps = 100'000;
};

struct Suggestion {
  std::string what;               // For example "Spray packets over all paths".
  std::vector<std::string> sets;  // Each is a KEY=VALUE.
  // It helps in some cases and harms in others, so it is shown only once a trial has borne it out.
  bool needs_trial = false;

  // Returns `sets` as --set options, quoted for a shell.
  [[nodiscard]] std::string options() const;
};

// A suggestion that has been run.
struct Trial {
  Suggestion suggestion;
  std::string kind;           // Of the cause for which it was made,
  std::string job;            // and the job that lost most to that.
  Time before;                // That job's mean step or round.
  std::optional<Time> after;  // Unset if the traffic did not finish.
  bool finished_before = true;

  // Returns the share of the time that it saves.
  [[nodiscard]] double gain() const;
  [[nodiscard]] bool helps() const;
};

struct Cause {
  std::string kind;   // For example "ecmp_collision".
  std::string where;  // Names the place where this kind cost most.
  std::string job;    // Names the job that lost most there.
  Time lost;          // Sums the loss over all places.
  Time lost_there;
  std::vector<std::string> elsewhere;  // Names the next worst places.
  std::string evidence;
  std::vector<Suggestion> suggestions;  // The most promising comes first.
};

struct JobTimes {
  std::string job;
  // The times are sums over the job's steps. A job of independent flows counts its mean round as
  // one step.
  std::int64_t steps = 0;
  Time ideal;
  Time actual;
  std::int64_t gpus = 0;
  std::int64_t rounds = 1;

  // The losses that recur, over Scope::training_steps. It is unset for a job of flows, for one that
  // did not finish, and without a record of causes.
  std::optional<double> lost_gpu_hours;
};

// A leg of a critical path is one transfer, or one straggling rank's compute.
struct PathLeg {
  std::string what;  // "data", "clear-to-send", "ack" or "straggler".
  std::int64_t source = 0;
  std::int64_t destination = 0;
  Bytes bytes;
  Time start;
  Time finish;
  Time lost;
  std::string cause;  // Names the kind of cause that took most of `lost`, or is empty.
  std::string where;
};

// The root of a pause tree is a congested port. Every other port was held because of its parent.
struct PauseNode {
  std::size_t port = 0;               // Indexes /ports.
  std::string name;                   // For example "leaf1 port 0 (to server16)".
  std::optional<std::size_t> parent;  // Indexes an earlier node of the tree.
  int depth = 0;
  // This is when the port was first held, or when a root first caused another port to be held.
  Time first;
  Time held;
};

// A victim is a flow that a pause tree held, although it never crossed the tree's root.
struct Victim {
  std::string job;
  std::int64_t source = 0;
  std::int64_t destination = 0;
  std::size_t held_at = 0;  // Indexes Explanation::pause_tree.
};

// Gives the utilisation of one kind of link, as shares of its rate.
struct LinkUse {
  struct Peak {
    Time window;
    double all_links = 0;
    std::optional<double> one_link;
  };
  std::string links;  // For example "leaf to spine".
  double mean = 0;
  std::vector<Peak> peaks;  // The shortest window comes first.
};

struct Explanation {
  std::filesystem::path file;
  std::string headline;            // Gives the answer in one sentence.
  std::vector<std::string> notes;  // Each states a limit of the answer.
  bool completed = false;
  bool is_sampled = false;
  // It is false if the file has no record of causes. An empty `causes` then proves nothing.
  bool recorded = false;
  Time ideal;  // This and `actual` are sums over `jobs`.
  Time actual;
  std::vector<JobTimes> jobs;
  std::vector<Cause> causes;  // The worst comes first. They add up to actual - ideal.
  std::optional<std::vector<Trial>> trials;  // If they have been run. The best comes first.

  // The path and the tree belong to one step: the one asked for, or else the one that lost most.
  std::string shown_job;
  std::int64_t shown_step = 0;
  std::vector<PathLeg> critical_path;  // The legs are in order of time.
  std::vector<PauseNode> pause_tree;   // Each tree is contiguous, the earliest first.
  std::vector<Victim> victims;         // The file keeps only a sample of them.
  std::int64_t victim_count = 0;

  std::vector<LinkUse> utilisation;  // It covers the whole run, whatever the scope.

  // Returns the whole command that runs a suggestion.
  [[nodiscard]] std::string command_for(const Suggestion& suggestion) const;
};

// Throws InputError for a file that is not a run's, or a job or step that it lacks.
Explanation explain(const std::filesystem::path& path, const Scope& scope = {});

}  // namespace fabricsim::tools
