// Congestion controls, transports and load balancers, as the layers above the model see them: a
// name, keys, and what each needs of the network. Their code is in sim/model/, and nothing outside
// that folder includes it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/base/units.h"

namespace fabricsim::sim {

// The share of packets marked rises from none at a queue of `kmin` to `pmax` at `kmax`, and beyond
// that all are marked. The depths hold for a port of `for_rate`, and scale with a port's rate.
struct EcnCurve {
  Bytes kmin;
  Bytes kmax;
  double pmax = 0;
  Rate for_rate;
};

// What a congestion control needs of switches and receivers.
struct Feedback {
  std::optional<EcnCurve> marking{};  // The default of `switch.ecn`. Unset: nothing is marked.
  // If set, marks come back as CNPs that are at least this far apart. Otherwise ACKs echo them.
  std::optional<Time> cnp_interval{};
  bool acks_every_packet = false;
  Bytes telemetry{};  // If not zero, packets and ACKs are this much longer and carry HopRecords.
};

// How a transport recovers from loss and reordering.
struct Recovery {
  // Whether the receiver keeps packets that arrive beyond a gap. If not, reordering loses packets.
  bool keeps_out_of_order = false;
  bool acks_resends = false;  // Every resent packet asks for an ACK.
};

// How often a load balancer lets the packets of one queue pair overtake each other. Unless that is
// never, only data is balanced, and replies keep to their hashed path.
enum class Reordering : std::uint8_t { never, rare, constant };

// The names of the schemes that the planning of a run has to know.
inline constexpr std::string_view kNoCongestionControl = "none";
inline constexpr std::string_view kGoBackN = "go-back-n";
inline constexpr std::string_view kSelectiveRepeat = "selective";
inline constexpr std::string_view kEcmpRouting = "ecmp";
inline constexpr std::string_view kStaticRouting = "static";
inline constexpr std::string_view kDestinationRouting = "destination";
inline constexpr std::string_view kAdaptiveRouting = "adaptive";

using SchemeSetting = std::variant<double, std::int64_t, bool, Bytes, Time, Rate>;

struct SchemeKey {
  std::string_view name;
  std::string_view fallback;  // The default, as a scenario would write it.
  std::string_view help;
  SchemeSetting zero;                 // Gives the type of the value.
  std::optional<SchemeSetting> most;  // The upper limit, if it is not the usual one for the type.
};

// The scheme that a network uses, with its settings.
template <class Traits>
struct Scheme {
  std::size_t index = 0;  // Its position among the schemes of its sort.
  std::string_view name;
  Traits traits{};
  std::shared_ptr<const void> settings;  // The scheme's own `Settings`.
};

// A scheme that a scenario can choose.
template <class Traits>
struct SchemeType {
  std::string_view name;
  std::vector<SchemeKey> keys;
  // Takes one value for each of the keys.
  std::function<Scheme<Traits>(std::span<const SchemeSetting>)> configure;
};

// The values of `transport.congestion_control`, `transport.recovery` and `routing`.
std::span<const SchemeType<Feedback>> congestion_controls();
std::span<const SchemeType<Recovery>> transports();
std::span<const SchemeType<Reordering>> balancers();

template <class Traits>
std::vector<std::string_view> names_of(std::span<const SchemeType<Traits>> schemes) {
  std::vector<std::string_view> names(schemes.size());
  std::ranges::transform(schemes, names.begin(), &SchemeType<Traits>::name);
  return names;
}

}  // namespace fabricsim::sim
