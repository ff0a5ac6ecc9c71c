// Reads cabling CSVs: one cable in each row.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "topology/readers/cable_table.h"
#include "topology/readers/formats.h"
#include "topology/readers/recognition.h"
#include "topology/readers/values.h"
#include "topology/tally.h"

namespace fabricsim::topology::readers {
namespace {

constexpr std::int64_t kMostSwitches = sim::kMaxSwitches;
constexpr std::size_t kLongestName = 1024;

// parse_role() returns a tier, or one of these.
constexpr std::int64_t kStorage = -1;
constexpr std::int64_t kAnySwitch = -2;

std::int64_t parse_role(std::string_view text, const FileLocation& place) {
  const std::string word = lower_case(text);
  if (is_among(word, "server host")) return kServerTier;
  if (word == "storage") return kStorage;
  if (word == "switch") return kAnySwitch;
  if (is_among(word, "leaf tor")) return kLeafTier;
  if (word == "spine") return kSpineTier;
  if (is_among(word, "superspine super-spine super_spine")) return kSuperSpineTier;
  if (word.starts_with("tier")) {
    return parse_count(word.substr(4), "the tier", 1, kMostSwitches, place);
  }
  place.refuse(fmt::format(
      "unknown role {}; valid roles: server, storage, switch, leaf, spine, superspine, tier4, ...",
      excerpt(text)));
}

CableTable table_of(const TextFile& file) {
  std::optional<CableTable> table = CableTable::find_in(file);
  if (table) return std::move(*table);
  file.whole().refuse(
      "no header in the first 100 lines; it must name the columns StartDevice, StartPort, "
      "EndDevice and EndPort, set apart by commas, semicolons or tabs");
}

// Returns whether a cell is empty, or holds a placeholder or a spreadsheet's error value.
bool is_blank(std::string_view cell) {
  return cell.empty() ||
         is_among(
             lower_case(cell),
             "- -- ? n/a none null nan inf tbd spare unused #n/a #ref! #name? #value! #div/0!");
}

// A spreadsheet may write port 12 as "12.0".
std::string port_in(const CableTable& row, std::size_t side) {
  const std::string_view port = row.cell(Column::port, side);
  const double number = to_number(port).value_or(-1);
  const bool is_whole = number >= 0 && number <= sim::kMaxPorts && number == std::floor(number);
  return is_whole ? std::to_string(static_cast<int>(number)) : std::string{port};
}

// Some sheets repeat the port in the device's cell: "Server 1 IB Port 3", with port "IB Port 3".
std::string_view device_in(const CableTable& row, std::size_t side) {
  const std::string_view device = row.cell(Column::device, side);
  const std::string port = ' ' + lower_case(row.cell(Column::port, side));
  const bool repeats_port =
      std::ranges::any_of(port, is_letter) && lower_case(device).ends_with(port);
  return repeats_port ? trimmed(device.substr(0, device.size() - port.size())) : device;
}

class CsvReader {
 public:
  Inventory read(std::span<const TextFile> files) {
    for (const TextFile& file : files) find_names_that_racks_share(table_of(file));
    for (const TextFile& file : files) {
      CableTable table = table_of(file);
      note_columns(table);
      while (table.next()) read_row(table);
    }
    if (inventory_.cables.empty()) {
      files.front().whole().refuse("no row below the header names both a start and an end device");
    }
    for (const auto& [subject, attribute] : attributes_) {
      apply_majority(inventory_.devices[subject.first], subject.second, attribute);
    }
    recognise_roles(inventory_, files.front().whole());
    return std::move(inventory_);
  }

 private:
  // The values that the rows give for one device in one column. `conflict` is the last row that
  // brought a different value.
  struct Attribute {
    Tally<std::int64_t> votes;
    FileLocation conflict;
  };

  // Finds device names that are unique only within a rack. Such a name has the same port in two
  // racks.
  void find_names_that_racks_share(CableTable table) {
    while ((table.has(Column::rack, 0) || table.has(Column::rack, 1)) && table.next()) {
      for (const std::size_t side : {0, 1}) {
        const std::string rack = lower_case(table.cell(Column::rack, side));
        const std::string device = lower_case(device_in(table, side));
        if (rack.empty() || device.empty()) continue;
        const std::string port = device + '\0' + lower_case(table.cell(Column::port, side));
        if (rack_of_port_.try_emplace(port, rack).first->second != rack) {
          shared_names_.insert(device);
        }
      }
    }
  }

  void note_columns(const CableTable& table) {
    std::vector<std::string> unused;
    std::ranges::transform(table.unused_headings(), std::back_inserter(unused), excerpt);
    if (!unused.empty()) {
      inventory_.notes.add(fmt::format("columns of {} that are not used: {}", table.place().file,
                                       fmt::join(unused, ", ")));
    }
    inventory_.has_rail_column |= table.has(Column::rail, 0) || table.has(Column::rail, 1);
  }

  void read_row(const CableTable& row) {
    const FileLocation& place = row.place();
    const bool has_start = !is_blank(row.cell(Column::device, 0));
    const bool has_end = !is_blank(row.cell(Column::device, 1));
    if (row.is_comment() || !has_start || !has_end) {
      const std::size_t side = has_start ? 0 : 1;
      if (!row.is_comment() && has_start != has_end && !row.cell(Column::role, side).empty()) {
        read_device(row, side);
      }
      inventory_.notes.count("rows that are comments or do not name two devices, so are no cable",
                             place.text());
      return;
    }
    if (!joins_interfaces(row)) {
      inventory_.notes.count("power and console cables, left out", place.text());
      return;
    }
    if (is_among(lower_case(row.cell(Column::status)), "planned decommissioning")) {
      inventory_.notes.count("cables that are planned or being removed, all kept", place.text());
    }
    Cable cable{.ends = {read_end(row, 0), read_end(row, 1)},
                .rate = read_rate(row),
                .latency = read_latency(row),
                .place = place};
    if (const std::string_view text = row.cell(Column::loss); !text.empty()) {
      cable.loss =
          parse_loss(row.unit(Column::loss) == "%" && !text.ends_with('%') ? std::string{text} + '%'
                                                                           : std::string{text},
                     place);
    }
    if (!inventory_.add_cable(std::move(cable))) {
      inventory_.notes.count("rows that repeat a cable, counted once", place.text());
    }
  }

  // NetBox lists every kind of cable, and says what each end is plugged into.
  static bool joins_interfaces(const CableTable& row) {
    const std::string types = lower_case(row.cell(Column::termination_type, 0)) +
                              lower_case(row.cell(Column::termination_type, 1));
    if (is_among(lower_case(row.cell(Column::type)), "power usb")) return false;
    if (contains(types, "front") || contains(types, "rear")) {
      row.place().refuse(
          "this cable ends at a patch panel; replace the rows through the panel by one from device "
          "to device");
    }
    return !contains(types, "power") && !contains(types, "console");
  }

  std::optional<Time> read_latency(const CableTable& row) {
    if (const std::string_view text = row.cell(Column::latency); !text.empty()) {
      return parse_latency(text, row.unit(Column::latency), row.place());
    }
    const std::string_view length = row.cell(Column::length);
    if (is_blank(length)) return std::nullopt;
    const std::optional<Time> latency =
        latency_of_length(length, row.has(Column::length_unit) ? row.cell(Column::length_unit)
                                                               : row.unit(Column::length));
    inventory_.notes.count(
        latency ? "cables whose latency is taken from their length, at 5.05 ns a metre"
                : "lengths that are not like 3m or 10ft, not used",
        row.place().text());
    return latency;
  }

  static std::optional<Rate> read_rate(const CableTable& row) {
    const std::string_view text = row.cell(Column::speed);
    if (text.empty()) return std::nullopt;
    const std::string_view unit = row.unit(Column::speed);
    // A bare number is in Mb/s. Below 10 Gb/s, Ethernet has only these speeds, and others may mean
    // Gb/s.
    // Above 6.4 Tb/s it may mean kb/s, as in NetBox.
    const double bare = to_number(text).value_or(10'000);
    const bool is_doubtful =
        (bare < 10'000 && !is_among(text, "1000 2500 5000")) || bare > 6'400'000;
    if (unit.empty() && is_doubtful) {
      row.place().refuse(
          fmt::format("the speed {} has no unit, and could be in kb/s, Mb/s or Gb/s; write it like "
                      "400Gbps or 100Mbps, or "
                      "head the column 'Speed (Gb/s)'",
                      excerpt(text)));
    }
    return parse_rate(text, unit.empty() ? "Mbps" : unit, row.place());
  }

  static std::optional<int> read_count(const CableTable& row, Column column, std::size_t side,
                                       std::int64_t least, std::int64_t most) {
    const std::string_view text = row.cell(column, side);
    if (text.empty()) return std::nullopt;
    return parse_count(text, row.heading(column, side), least, most, row.place());
  }

  static void check_name(const CableTable& row, Column column, std::size_t side) {
    const std::string_view text = row.cell(column, side);
    const bool is_printable =
        std::ranges::all_of(text, [](unsigned char letter) { return letter >= ' '; });
    if (!is_blank(text) && text.size() <= kLongestName && is_printable) return;
    row.place().refuse(
        fmt::format("{} is {}; it must be a name of 1 to {} bytes, with no tab, line break or "
                    "other control character",
                    row.heading(column, side), excerpt(text), kLongestName));
  }

  CableEnd read_end(const CableTable& row, std::size_t side) {
    check_name(row, Column::port, side);
    return {
        .device = read_device(row, side),
        .port = port_in(row, side),
        .nic = read_count(row, Column::nic, side, 0, sim::kMaxPorts - 1),
        .rail =
            read_count(row, Column::rail, side, 0, sim::kMaxPorts - 1).value_or(Fabric::kNoRail)};
  }

  std::string read_name(const CableTable& row, std::size_t side) {
    check_name(row, Column::device, side);
    const std::string_view name = device_in(row, side);
    if (name != row.cell(Column::device, side)) {
      inventory_.notes.count("device names that end in their port's name, read without it",
                             excerpt(row.cell(Column::device, side)));
    }
    if (!shared_names_.contains(lower_case(name))) return std::string{name};
    const std::string_view rack = row.cell(Column::rack, side);
    if (rack.empty()) {
      row.place().refuse(fmt::format("{} is in several racks; give this one's", excerpt(name)));
    }
    inventory_.notes.add("names that recur in several racks are told apart by the rack's name");
    return fmt::format("{} {}", rack, name);
  }

  DeviceId read_device(const CableTable& row, std::size_t side) {
    std::string name = read_name(row, side);
    const auto [entry, is_new] = device_by_name_.try_emplace(lower_case(name));
    if (is_new) entry->second = inventory_.add_device({.name = std::move(name)}, row.place());
    const DeviceId id = entry->second;

    const auto vote = [&](Column column, std::optional<std::int64_t> value) {
      if (!value) return;
      Attribute& attribute = attributes_[{id, column}];
      if (!attribute.votes.empty() && attribute.votes.votes_for(*value) == 0) {
        attribute.conflict = row.place();
      }
      attribute.votes.add(*value);
    };
    if (const std::string_view role = row.cell(Column::role, side); !role.empty()) {
      vote(Column::role, parse_role(role, row.place()));
    }
    if (const std::string_view domain = row.cell(Column::domain, side); !domain.empty()) {
      vote(Column::domain, domains_.try_emplace(lower_case(domain), domains_.size()).first->second);
    }
    vote(Column::plane, read_count(row, Column::plane, side, 0, kMostSwitches));
    vote(Column::radix, read_count(row, Column::radix, side, 1, sim::kMaxPorts));
    vote(Column::nics, read_count(row, Column::nics, side, 1, sim::kMaxPorts));
    return id;
  }

  // Sets a device's attribute to what most of its rows say. Rows can disagree, because someone who
  // moves a cable edits the device and port, and may leave the cells beside them.
  void apply_majority(DeviceRecord& record, Column column, const Attribute& attribute) {
    if (!attribute.votes.has_majority()) {
      attribute.conflict.refuse(fmt::format(
          "the rows of {} disagree on its role, plane, radix, domain or NICs; make them agree",
          excerpt(record.name)));
    }
    if (attribute.votes.winning_votes() < attribute.votes.total()) {
      inventory_.notes.count(
          "facts about a device on which its rows disagree, taken from most rows",
          fmt::format("{} at {}", record.name, attribute.conflict.text()));
    }
    const std::int64_t value = attribute.votes.winner();
    if (column == Column::plane) record.plane = value;
    if (column == Column::radix) record.radix = value;
    if (column == Column::domain) record.domain = value;
    if (column == Column::nics) record.nics = value;
    if (column != Column::role) return;
    record.role = Role::network_switch;
    if (value == kServerTier) record.role = Role::server;
    if (value == kStorage) record.role = Role::storage;
    if (value >= kLeafTier) record.tier = value;
  }

  Inventory inventory_;
  std::unordered_map<std::string, DeviceId> device_by_name_;
  std::unordered_map<std::string, std::int64_t> domains_;
  std::unordered_map<std::string, std::string> rack_of_port_;
  std::unordered_set<std::string> shared_names_;
  std::map<std::pair<DeviceId, Column>, Attribute> attributes_;
};

}  // namespace

bool is_csv(const TextFile& file) { return CableTable::find_in(file).has_value(); }

Inventory read_csv(std::span<const TextFile> files) { return CsvReader{}.read(files); }

}  // namespace fabricsim::topology::readers
