// Runs scenarios that are given as text.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "scenarios/run/execute.h"

namespace fabricsim::testing {

using Sets = std::vector<std::string>;  // As for --set.

// Messages call the text "test.yaml".
scenarios::Value document(const std::string& yaml, const Sets& sets = {});
scenarios::Scenario scenario(const std::string& yaml, const Sets& sets = {});
scenarios::Outcome run(const std::string& yaml, const Sets& sets = {},
                       sim::Execution execution = {});

// For checks against formulas. Unless the scenario names others, its GPUs take no time (the profile
// `ideal`), and a job of one collective runs a ring with the Simple protocol, from a cold start.
scenarios::Scenario ideal_scenario(const std::string& yaml, const Sets& sets = {});
scenarios::Outcome run_ideal(const std::string& yaml, const Sets& sets = {},
                             sim::Execution execution = {});

// What the program would warn of.
std::vector<std::string> notes(const std::string& yaml, const Sets& sets = {});

// The message with which the scenario is refused, or "accepted".
std::string refusal(const std::string& yaml, const Sets& sets = {});

// The text of a file under scenarios/examples.
std::string example(const std::string& name);

struct Write {
  int source;
  int destination;
  Bytes size;
  Time start{};
};

// A scenario's `flows`.
std::string flows(const std::vector<Write>& writes);
// A scenario's `fabric`, of hosts with one NIC that are numbered leaf by leaf.
std::string clos(int leaves, int hosts_per_leaf, int spines);

// Both, for hosts 1 to `senders` that write to host 0 of the same leaf.
std::string one_leaf_incast(int senders, Bytes size);
// Both, for hosts that each write to their counterpart under the next leaf.
std::string shift_by_one_leaf(int leaves, int hosts_per_leaf, int spines, Bytes size);

// What `node` sent from `from` until the last whole bin of the series, in Gb/s on the wire; to
// `peer` alone unless that is empty.
double sending_rate(const sim::Results& results, std::string_view node, std::string_view peer,
                    Time from);

// A full packet of the roce profile, 4,178 B on the wire, at 400 Gb/s.
inline constexpr Time kPacket = 83'560_ps;

inline double microseconds(Time time) { return time.real() / 1e6; }
inline Time flow_time(const sim::FlowRecord& flow) { return flow.finish - flow.start; }
inline Time collective_time(const scenarios::Outcome& outcome) {
  return outcome.jobs.at(0).collective_times.at(0);
}

// Throws unless the job is one collective.
inline scenarios::JobOutcome::Collective collective_of(const scenarios::JobOutcome& job) {
  if (!job.collective) throw std::logic_error{job.name + " is no collective"};
  return *job.collective;
}

// Workloads A and B of the comparison with htsim: each of 1,024 hosts writes to one under another
// of 32 leaves. A has 32 spines, and B has 16.
inline constexpr int kPermutationHosts = 1024;
constexpr int permutation_partner(int host) {
  return (host + (32 * (1 + (host % 32 % 31)))) % kPermutationHosts;
}
std::string permutation_scenario(int spines, Bytes size);

}  // namespace fabricsim::testing
