#include "tools/store/findings_tables.h"

#include <algorithm>
#include <map>

#include "scenarios/run/tables.h"
#include "tools/store/table_reader.h"

namespace fabricsim::tools {
namespace {

using sim::Findings;

// Fills a list of records from a table, column by column.
template <class Row>
class RowReader {
 public:
  RowReader(const hdf5::Handle& file, const std::string& name, std::vector<Row>& rows)
      : table_{file, name}, rows_{rows} {}

  template <class Field>
  RowReader& number(const std::string& column, Field Row::* field) {
    return fill(table_.numbers(column), field,
                [](std::int64_t cell) { return static_cast<Field>(cell); });
  }
  RowReader& text(const std::string& column, std::string Row::* field) {
    return fill(table_.texts(column), field, std::identity{});
  }
  // Reads indices into a list of that length. An optional index may be -1.
  template <class Field>
  RowReader& index(const std::string& column, Field Row::* field, std::size_t length) {
    return fill(table_.numbers(column), field, [&](std::int64_t cell) -> Field {
      if (cell == -1 && !std::integral<Field>) return {};
      if (static_cast<std::size_t>(cell) >= length) throw hdf5::Error{column + " is out of range"};
      return static_cast<std::uint32_t>(cell);
    });
  }
  template <class Kind>
  RowReader& name(const std::string& column, Kind Row::* field,
                  std::span<const char* const> names) {
    return fill(table_.texts(column), field, [&](const std::string& cell) {
      const auto found = std::ranges::find(names, cell);
      if (found == names.end()) throw hdf5::Error{column + " is unknown"};
      return static_cast<Kind>(found - names.begin());
    });
  }
  RowReader& job(const std::string& column, std::uint32_t Row::* field,
                 std::map<std::string, std::uint32_t>& jobs) {
    return fill(table_.texts(column), field, [&](const std::string& cell) {
      return jobs.try_emplace(cell, jobs.size()).first->second;
    });
  }

 private:
  RowReader& fill(const auto& cells, auto field, const auto& convert) {
    rows_.resize(cells.size());
    for (std::size_t row = 0; row < cells.size(); ++row) rows_[row].*field = convert(cells[row]);
    return *this;
  }

  TableReader table_;
  std::vector<Row>& rows_;
};

}  // namespace

std::optional<double> sampled_share(const hdf5::Handle& file, const std::string& table) {
  const hdf5::Handle group = hdf5::open_group(file, table);
  if (!hdf5::has_attribute(group, "share")) return std::nullopt;
  return hdf5::read_real_attribute(group, "share");
}

std::optional<StoredFindings> read_findings(const hdf5::Handle& file, std::size_t ports) {
  if (!hdf5::has_member(file, "step_times")) return std::nullopt;
  StoredFindings stored;
  Findings& findings = stored.findings;
  std::map<std::string, std::uint32_t> jobs;
  RowReader{file, "step_times", findings.steps}
      .job("job", &Findings::Step::job, jobs)
      .number("step", &Findings::Step::step)
      .number("ideal_ps", &Findings::Step::ideal)
      .number("actual_ps", &Findings::Step::actual)
      .number("finished", &Findings::Step::finished)
      .number("exact", &Findings::Step::exact)
      .number("detailed", &Findings::Step::detailed)
      .number("legs", &Findings::Step::legs)
      .number("victims", &Findings::Step::victims);
  if (hdf5::has_member(file, "step_times/rounds")) {
    RowReader{file, "step_times", findings.steps}.number("rounds", &Findings::Step::rounds);
  }
  RowReader{file, "causes", findings.places}
      .job("job", &Findings::Place::job, jobs)
      .name("kind", &Findings::Place::kind, sim::kCauseNames)
      .index("port", &Findings::Place::port, ports)
      .text("where", &Findings::Place::where)
      .text("evidence", &Findings::Place::evidence);
  RowReader{file, "lost_time", findings.losses}
      .index("cause", &Findings::Loss::place, findings.places.size())
      .number("step", &Findings::Loss::step)
      .number("lost_ps", &Findings::Loss::lost);
  RowReader{file, "critical_path", findings.legs}
      .job("job", &Findings::Leg::job, jobs)
      .number("step", &Findings::Leg::step)
      .name("what", &Findings::Leg::kind, scenarios::kLegNames)
      .number("src", &Findings::Leg::source)
      .number("dst", &Findings::Leg::destination)
      .number("bytes", &Findings::Leg::size)
      .number("start_ps", &Findings::Leg::start)
      .number("finish_ps", &Findings::Leg::finish)
      .number("lost_ps", &Findings::Leg::lost)
      .index("cause_row", &Findings::Leg::place, findings.places.size());
  RowReader pauses{file, "pause_tree", findings.pauses};
  pauses.job("job", &Findings::Pause::job, jobs)
      .number("step", &Findings::Pause::step)
      .index("port", &Findings::Pause::port, ports)
      .text("name", &Findings::Pause::name)
      .number("first_ps", &Findings::Pause::first)
      .number("held_ps", &Findings::Pause::held);
  pauses.index("parent", &Findings::Pause::parent, findings.pauses.size());
  RowReader{file, "pause_victims", findings.victims}
      .job("job", &Findings::Victim::job, jobs)
      .number("step", &Findings::Victim::step)
      .job("owner", &Findings::Victim::owner, jobs)
      .number("src", &Findings::Victim::source)
      .number("dst", &Findings::Victim::destination)
      .index("held_at", &Findings::Victim::held_at, findings.pauses.size());
  stored.job_names.resize(jobs.size());
  for (const auto& [name, number] : jobs) stored.job_names[number] = name;
  return stored;
}

}  // namespace fabricsim::tools
