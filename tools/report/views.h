// A view is the JSON from which the page draws one of its parts. page/data.ts declares each. A
// view's size has a bound that does not depend on the run. All throw InputError.
#pragma once

#include <cstddef>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "tools/report/port_series.h"
#include "tools/summary/comparison.h"

namespace fabricsim::tools {

using View = nlohmann::ordered_json;

// The whole page's, for one run or many. `options` are those that gave the comparison.
View report_view(const Comparison& comparison, std::span<const std::string> options);

// The points of a study, each with its metrics.
View study_view(const Comparison& comparison);
// The point that differs most from its baseline.
std::size_t telling_point(const Comparison& comparison);

// Each network's nodes in groups, and the cables between those.
View wiring_view(const PortSeries& history);

// Utilisation of each kind of link over time, and queues and pauses by port and time. Bins and
// ports are merged until each has `cells` at most.
View utilisation_view(const PortSeries& history, std::size_t cells);
View heat_view(const PortSeries& history, std::size_t cells);

View steps_view(const RunFigures& run);
// The distribution of the times in `table`, which is "flows" or "transfers". Null if the file lacks
// that.
View durations_view(const std::filesystem::path& path, const std::string& table);

}  // namespace fabricsim::tools
