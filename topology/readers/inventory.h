// What a wiring file states, whatever its format. Readers fill it in, recognition adds what the
// file left out, and a Fabric is assembled from it.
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
  std::optional<int> nics{};  // Cabled or not.

  [[nodiscard]] bool is_server() const { return role == Role::server || role == Role::storage; }
};

// One end of a cable. All but the first two members concern servers only.
struct CableEnd {
  DeviceId device = 0;
  std::string port{};                      // Empty in formats that name no ports.
  std::optional<int> nic{};                // Its NIC's position in the server.
  std::optional<std::uint32_t> adapter{};  // Shared by the ports of a NIC of unknown position.
  int rail = Fabric::kNoRail;
};

struct Cable {
  std::array<CableEnd, 2> ends;
  std::optional<Rate> rate;
  std::optional<Time> latency;
  Place place;
};

class Notes {
 public:
  void add(std::string_view note) { count(note, {}); }
  // However often it is called, gives one note: "<what>: 17, such as <the first example>".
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

  DeviceId add_device(DeviceRecord record, const Place& place);
  // Returns false, and adds nothing, if a cable between the same two named ports is there already.
  bool add_cable(Cable cable);

  // The switches that each switch is cabled to, in order and each once. By BoxId.
  [[nodiscard]] std::vector<std::vector<DeviceId>> switch_neighbours() const;

 private:
  std::unordered_map<std::string, std::size_t> cable_between_;
  std::unordered_set<std::string> ports_in_use_;
};

// Refuses a fabric with more than `limit` of something.
void check_limit(std::int64_t count, std::int64_t limit, std::string_view what, const Place& place);

}  // namespace fabricsim::topology::readers
