// The devices and cables that a wiring file lists, whatever its format. A reader fills the
// inventory in, recognition.h adds what the file left out, and assemble() makes a Fabric of it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "sim/base/text_file.h"
#include "topology/readers/read_wiring.h"

namespace fabricsim::topology::readers {

using DeviceId = std::uint32_t;

enum class Role : std::uint8_t { unknown, server, storage, network_switch };

// A server or a switch.
struct DeviceRecord {
  std::string name;
  Role role = Role::unknown;
  std::optional<int> tier{};
  std::optional<int> plane{};
  std::optional<int> radix{};
  std::optional<std::int64_t> domain{};
  std::optional<int> nics{};  // A server's number of NICs, cabled or not.

  [[nodiscard]] bool is_server() const { return role == Role::server || role == Role::storage; }
};

// One end of a cable. All but the first two members concern servers only.
struct CableEnd {
  DeviceId device = 0;
  std::string port{};        // Empty in formats that name no ports.
  std::optional<int> nic{};  // The position of its NIC in the server.
  // The ports of one NIC share this id, if the file does not give the NIC's position.
  std::optional<std::uint32_t> adapter{};
  int rail = Fabric::kNoRail;
};

struct Cable {
  std::array<CableEnd, 2> ends;
  std::optional<Rate> rate;
  std::optional<Time> latency;
  FileLocation place;
  std::optional<double> loss{};  // The share of packets that it loses.
};

// Collects the notes for the user, merging those of the same kind.
class Notes {
 public:
  void add(std::string_view note) { count(note, {}); }
  // Counts one case of `what`. All its cases give one note: "<what>: 17 (such as <first example>)".
  void count(std::string_view what, std::string_view example);
  [[nodiscard]] std::vector<std::string> lines() const;

 private:
  struct Entry {
    std::string what;
    std::string example;
    std::int64_t count = 0;
  };
  std::vector<Entry> entries_;
};

class Inventory {
 public:
  std::vector<DeviceRecord> devices;
  std::vector<Cable> cables;
  bool has_rail_column = false;
  std::optional<sim::ScaleUpConfig> scale_up;
  std::optional<Time> switch_latency;
  Notes notes;

  DeviceId add_device(DeviceRecord record, const FileLocation& place);
  // Adds a cable. Returns false if there is one between the same two named ports already; then it
  // only fills in a rate, latency or loss which that one lacks.
  bool add_cable(Cable cable);

  // Returns, by DeviceId, the switches that each switch is cabled to, sorted and without repeats.
  [[nodiscard]] std::vector<std::vector<DeviceId>> switch_neighbours() const;

 private:
  std::unordered_map<std::string, std::size_t> cable_between_;
  std::unordered_set<std::string> ports_in_use_;
};

// Refuses a fabric with more than `limit` of something.
void check_limit(std::int64_t count, std::int64_t limit, std::string_view what,
                 const FileLocation& place);

}  // namespace fabricsim::topology::readers
