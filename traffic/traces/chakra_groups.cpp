#include "traffic/traces/chakra_groups.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>

#include "sim/base/text_file.h"

namespace fabricsim::traffic {
namespace {

using nlohmann::json;

// Parses JSON, and drops deeply nested values as it goes. Invalid text gives a discarded value.
json parse_shallow(std::string_view text) {
  constexpr int kDeepest = 8;
  return json::parse(
      text, [](int depth, json::parse_event_t, const json&) { return depth <= kDeepest; }, false);
}

std::optional<std::vector<Rank>> ranks_in(const json& list) {
  const auto is_rank = [](const json& item) {
    return item.is_number_unsigned() && item < std::numeric_limits<Rank>::max();
  };
  if (!list.is_array() || !std::ranges::all_of(list, is_rank)) return std::nullopt;
  auto ranks = list.get<std::vector<Rank>>();
  std::ranges::sort(ranks);
  if (std::ranges::adjacent_find(ranks) != ranks.end()) return std::nullopt;
  return ranks;
}

}  // namespace

ProcessGroups read_process_groups(const std::filesystem::path& path) {
  const TextFile file = load_text(path);
  const json document = parse_shallow(file.text);
  if (!document.is_object()) {
    file.whole().refuse(R"(expected JSON such as {"1": [0, 2], "2": [1, 3]})");
  }
  ProcessGroups groups;
  for (const auto& [name, list] : document.items()) {
    const std::optional<std::vector<Rank>> ranks = ranks_in(list);
    if (!ranks) {
      file.whole().refuse("group " + excerpt(name) +
                          " must be a list of different ranks, such as [0, 2]");
    }
    groups[name] = *ranks;
  }
  return groups;
}

void add_process_groups(std::string_view values, ProcessGroups& groups) {
  // The JSON is wrapped in a Python list of one string: ['...'].
  if (values.size() < 4) return;
  const json list = parse_shallow(values.substr(2, values.size() - 4));
  if (!list.is_array()) return;
  for (const json& group : list) {
    if (!group.contains("pg_name") || !group["pg_name"].is_string() || !group.contains("ranks")) {
      continue;
    }
    if (const auto ranks = ranks_in(group["ranks"])) {
      groups.try_emplace(group["pg_name"].get<std::string>(), *ranks);
    }
  }
}

}  // namespace fabricsim::traffic
