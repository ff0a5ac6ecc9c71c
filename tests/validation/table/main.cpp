// Prints the table of docs/model/validation.md: all of it, or the groups that are named.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tests/validation/table/row.h"

int main(int argc, char** argv) {
  using fabricsim::validation::Group;
  const std::vector<std::string_view> names{argv + 1, argv + argc};
  const std::span<const Group> groups = fabricsim::validation::groups();
  for (const std::string_view name : names) {
    if (std::ranges::count(groups, name, &Group::name) > 0) continue;
    std::vector<std::string_view> valid;
    for (const Group& group : groups) valid.push_back(group.name);
    fmt::print(stderr, "There is no group '{}'; valid groups: {}\n", name, fmt::join(valid, ", "));
    return 2;
  }
  fmt::print("| case | reference | ours | error | target | |\n|---|--:|--:|--:|---|---|\n");
  for (const Group& group : groups) {
    if (!names.empty() && std::ranges::count(names, group.name) == 0) continue;
    if (!group.heading.empty()) fmt::print("| **{}** | | | | | |\n", group.heading);
    for (const auto& row : group.measure()) fmt::print("{}", row.markdown());
    std::fflush(stdout);
  }
}
