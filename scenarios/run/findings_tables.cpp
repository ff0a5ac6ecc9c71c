#include <cstddef>
#include <string>
#include <vector>

#include "scenarios/run/table_builder.h"

namespace fabricsim::scenarios {
namespace {

const char* cause_name(sim::CauseKind kind) {
  return sim::kCauseNames[static_cast<std::size_t>(kind)];
}

}  // namespace

void add_findings(Tables& tables, const sim::Findings& findings,
                  const std::vector<std::string>& job_names) {
  using sim::Findings;
  const auto job = [&](const auto& row) { return job_names[row.job]; };
  TableBuilder{tables, "step_times", findings.steps}
      .column("job", "name", job)
      .column("step", "index", &Findings::Step::step)
      .column("ideal_ps", "ps", &Findings::Step::ideal)
      .column("actual_ps", "ps", &Findings::Step::actual)
      .column("finished", "flag", &Findings::Step::finished)
      .column("exact", "flag", &Findings::Step::exact)
      .column("detailed", "flag", &Findings::Step::detailed)
      .column("legs", "count", &Findings::Step::legs)
      .column("victims", "count", &Findings::Step::victims)
      .column("rounds", "count", &Findings::Step::rounds);
  TableBuilder{tables, "causes", findings.places}
      .column("job", "name", job)
      .column("kind", "name", [](auto& row) { return std::string{cause_name(row.kind)}; })
      .column("port", "row of /ports", &Findings::Place::port)
      .column("where", "name", &Findings::Place::where)
      .column("evidence", "name", &Findings::Place::evidence);
  TableBuilder{tables, "lost_time", findings.losses}
      .column("cause", "row of /causes", &Findings::Loss::place)
      .column("step", "index", &Findings::Loss::step)
      .column("lost_ps", "ps", &Findings::Loss::lost);
  TableBuilder{tables, "critical_path", findings.legs}
      .column("job", "name", job)
      .column("step", "index", &Findings::Leg::step)
      .column("what", "name",
              [](auto& row) { return std::string{kLegNames[static_cast<std::size_t>(row.kind)]}; })
      .column("src", "NIC", &Findings::Leg::source)
      .column("dst", "NIC", &Findings::Leg::destination)
      .column("bytes", "B", &Findings::Leg::size)
      .column("start_ps", "ps", &Findings::Leg::start)
      .column("finish_ps", "ps", &Findings::Leg::finish)
      .column("lost_ps", "ps", &Findings::Leg::lost)
      .column("cause", "name",
              [&](auto& row) {
                return std::string{row.place ? cause_name(findings.places[*row.place].kind) : ""};
              })
      .column("cause_row", "row of /causes", &Findings::Leg::place);
  TableBuilder{tables, "pause_tree", findings.pauses}
      .column("job", "name", job)
      .column("step", "index", &Findings::Pause::step)
      .column("port", "row of /ports", &Findings::Pause::port)
      .column("name", "name", &Findings::Pause::name)
      .column("parent", "row of /pause_tree", &Findings::Pause::parent)
      .column("first_ps", "ps", &Findings::Pause::first)
      .column("held_ps", "ps", &Findings::Pause::held);
  if (!findings.deadlock.empty()) {
    TableBuilder{tables, "deadlock", findings.deadlock}.column("port", "row of /ports",
                                                               std::identity{});
  }
  TableBuilder{tables, "pause_victims", findings.victims}
      .column("job", "name", job)
      .column("step", "index", &Findings::Victim::step)
      .column("owner", "name", [&](auto& row) { return job_names[row.owner]; })
      .column("src", "NIC", &Findings::Victim::source)
      .column("dst", "NIC", &Findings::Victim::destination)
      .column("held_at", "row of /pause_tree", &Findings::Victim::held_at);
  TableBuilder{tables, "transfers", findings.transfers}
      .column("job", "name", job)
      .column("src", "NIC", &Findings::Transfer::source)
      .column("dst", "NIC", &Findings::Transfer::destination)
      .column("bytes", "B", &Findings::Transfer::size)
      .column("start_ps", "ps", &Findings::Transfer::start)
      .column("finish_ps", "ps", &Findings::Transfer::finish)
      .sample_of(findings.transfers_in_run);
  TableBuilder{tables, "pauses", findings.holds}
      .column("port", "row of /ports", &Findings::Hold::port)
      .column("start_ps", "ps", &Findings::Hold::start)
      .column("finish_ps", "ps", &Findings::Hold::finish)
      .sample_of(findings.holds_in_run);
}

}  // namespace fabricsim::scenarios
