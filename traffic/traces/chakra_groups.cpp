#include "traffic/traces/chakra_groups.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <system_error>

#include "sim/base/text_file.h"
#include "traffic/traces/shallow_json.h"

namespace fabricsim::traffic {
namespace {

using nlohmann::json;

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

std::filesystem::path groups_file_beside(const std::filesystem::path& trace_file) {
  std::filesystem::path path = trace_file;
  if (path.extension() == ".gz") path.replace_extension();
  path.replace_extension().replace_extension(".json");
  std::error_code unreadable;
  return is_regular_file(path, unreadable) ? path : std::filesystem::path{};
}

std::vector<Rank> ranks_along(std::span<const std::int64_t> dimensions,
                              const std::vector<bool>& is_involved, Rank rank) {
  std::vector<Rank> ranks{0};
  Rank stride = 1;
  for (std::size_t dimension = 0; dimension < dimensions.size(); ++dimension) {
    const auto size = static_cast<Rank>(dimensions[dimension]);
    std::vector<Rank> wider;
    for (Rank place = 0; place < size; ++place) {
      if (!is_involved[dimension] && place != rank / stride % size) continue;
      for (const Rank lower : ranks) wider.push_back(lower + (place * stride));
    }
    ranks = std::move(wider);
    stride *= size;
  }
  return ranks;
}

}  // namespace fabricsim::traffic
