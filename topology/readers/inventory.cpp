#include "topology/readers/inventory.h"

#include <fmt/core.h>

#include <algorithm>

namespace fabricsim::topology::readers {
namespace {

template <class Value>
void merge_duplicate(std::optional<Value>& kept, const std::optional<Value>& again,
                     const FileLocation& first, const FileLocation& second) {
  if (kept && again && *kept != *again) {
    second.refuse(fmt::format(
        "this cable has another rate, latency or loss at {}; make the two agree", first.text()));
  }
  if (!kept) kept = again;
}

}  // namespace

void Notes::count(std::string_view what, std::string_view example) {
  const auto entry = std::ranges::find(entries_, what, &Entry::what);
  if (entry != entries_.end()) {
    ++entry->count;
  } else {
    entries_.push_back({.what = std::string{what}, .example = std::string{example}, .count = 1});
  }
}

std::vector<std::string> Notes::lines() const {
  std::vector<std::string> lines;
  lines.reserve(entries_.size());
  for (const auto& [what, example, count] : entries_) {
    lines.push_back(example.empty() ? what
                                    : fmt::format("{}: {} ({}{})", what, count,
                                                  count > 1 ? "such as " : "", example));
  }
  return lines;
}

DeviceId Inventory::add_device(DeviceRecord record, const FileLocation& place) {
  check_limit(std::ssize(devices) + 1, kMaxNicLinks + sim::kMaxSwitches, "devices", place);
  devices.push_back(std::move(record));
  return static_cast<DeviceId>(devices.size() - 1);
}

bool Inventory::add_cable(Cable cable) {
  if (!cable.ends[0].port.empty()) {
    const auto key_of = [](const CableEnd& end) {
      return fmt::format("{} {}", end.device, lower_case(end.port));
    };
    std::array ports{key_of(cable.ends[0]), key_of(cable.ends[1])};
    std::ranges::sort(ports);
    const auto [entry, is_new] =
        cable_between_.try_emplace(ports[0] + '\0' + ports[1], cables.size());
    if (!is_new) {
      Cable& first = cables[entry->second];
      merge_duplicate(first.rate, cable.rate, first.place, cable.place);
      merge_duplicate(first.latency, cable.latency, first.place, cable.place);
      merge_duplicate(first.loss, cable.loss, first.place, cable.place);
      return false;
    }
    for (std::string& port : ports) {
      if (ports_in_use_.insert(std::move(port)).second) continue;
      notes.count("cables on a port that already has one, all kept", cable.place.text());
    }
  }
  check_limit(std::ssize(cables) + 1, kMaxCables, "cables", cable.place);
  cables.push_back(std::move(cable));
  return true;
}

std::vector<std::vector<DeviceId>> Inventory::switch_neighbours() const {
  std::vector<std::vector<DeviceId>> neighbours(devices.size());
  for (const Cable& cable : cables) {
    const auto& [first, second] = cable.ends;
    if (devices[first.device].is_server() || devices[second.device].is_server()) continue;
    neighbours[first.device].push_back(second.device);
    neighbours[second.device].push_back(first.device);
  }
  for (std::vector<DeviceId>& list : neighbours) {
    std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
  }
  return neighbours;
}

void check_limit(std::int64_t count, std::int64_t limit, std::string_view what,
                 const FileLocation& place) {
  if (count > limit) {
    place.refuse(fmt::format("{} {} are too many; the limit is {}", count, what, limit));
  }
}

}  // namespace fabricsim::topology::readers
