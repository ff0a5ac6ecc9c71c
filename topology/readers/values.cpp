#include "topology/readers/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>

namespace fabricsim::topology::readers {
namespace {

struct Unit {
  std::string_view names;
  double size;
};

constexpr auto kRateUnits = std::to_array<Unit>({{"bps b/s bit/s", 1},
                                                 {"kbps kb/s kbit/s", 1e3},
                                                 {"m mb mbps mb/s mbit mbit/s", 1e6},
                                                 {"g gb gbps gb/s gbit gbit/s gbe ge", 1e9},
                                                 {"t tb tbps tb/s tbit tbit/s tbe", 1e12}});
// The data rate of one InfiniBand lane, after line coding.
constexpr auto kLaneRates = std::to_array<Unit>({{"sdr", 2e9},
                                                 {"ddr", 4e9},
                                                 {"qdr", 8e9},
                                                 {"fdr10", 10e9},
                                                 {"fdr", 13.64e9},
                                                 {"edr", 25e9},
                                                 {"hdr", 50e9},
                                                 {"ndr", 100e9},
                                                 {"xdr", 200e9}});
constexpr auto kTimeUnits =
    std::to_array<Unit>({{"ps", 1}, {"ns", 1e3}, {"us µs μs", 1e6}, {"ms", 1e9}, {"s", 1e12}});

constexpr double kMetre = kTimePerMetre.real();
constexpr auto kCableUnits = std::to_array<Unit>({{"m meter meters metre metres", kMetre},
                                                  {"km kilometers", kMetre * 1000},
                                                  {"cm centimeters", kMetre / 100},
                                                  {"ft feet", kMetre * 0.3048},
                                                  {"in inches", kMetre * 0.0254},
                                                  {"mi miles", kMetre * 1609.344}});

std::optional<double> size_of(std::string_view name, std::span<const Unit> units) {
  const std::string key = lower_case(trimmed(name));
  for (const Unit& unit : units) {
    if (is_among(key, unit.names)) return unit.size;
  }
  return std::nullopt;
}

// Parses a number and its unit. Every valid value is below 2^47, so rounding the product gives the
// exact whole number.
std::optional<double> quantity(std::string_view text, std::string_view bare_unit,
                               std::span<const Unit> units) {
  const std::optional<double> number = take_leading_number(text);
  const std::optional<double> unit = size_of(text.empty() ? bare_unit : text, units);
  if (!number || !unit) return std::nullopt;
  return std::round(*number * *unit);
}

std::optional<double> infiniband_rate(std::string_view text) {
  double lanes = 4;
  if (const std::optional<double> width = take_leading_number(text)) {
    if (!text.starts_with('x') && !text.starts_with('X')) return std::nullopt;
    text.remove_prefix(1);
    lanes = *width;
  }
  const std::optional<double> lane = size_of(text, kLaneRates);
  if (!lane) return std::nullopt;
  return lanes * *lane;
}

// Reads the name of a medium, such as "400GBASE-DR4", "1000BASE-T" or "400G-SR8".
std::optional<double> rate_of_medium(std::string_view text) {
  const std::string name = lower_case(text);
  if (contains(name, "base")) {
    return quantity(name.substr(0, name.find("base")), "mbps", kRateUnits);
  }
  // InfiniBand's "HDR100" and "NDR200" are in Gb/s.
  if (is_among(name.substr(0, 3), "hdr ndr xdr")) {
    return quantity(name.substr(3), "gbps", kRateUnits);
  }
  const std::size_t end = name.find_first_of("- ");
  if (end == std::string::npos || end + 1 == name.size() || !is_letter(name[end + 1])) {
    return std::nullopt;
  }
  return quantity(name.substr(0, end), "none", kRateUnits);
}

}  // namespace

Rate parse_rate(std::string_view text, std::string_view bare_unit, const FileLocation& place) {
  const std::string_view unit = to_number(text) ? bare_unit : text;
  if (unit.ends_with("Bps") || unit.ends_with("B/s")) {
    place.refuse(
        fmt::format("the unit of {} may mean bytes; give bits, as in 400Gbps", excerpt(unit)));
  }
  std::optional<double> rate = quantity(text, bare_unit, kRateUnits);
  if (!rate) rate = infiniband_rate(text);
  if (!rate) rate = rate_of_medium(text);
  if (!rate) {
    place.refuse(
        fmt::format("{} is not a rate; write it like 400Gbps, 2.5Gbps, 400GBASE-DR4 or 4xNDR (SDR "
                    "to XDR), with "
                    "no thousands separator",
                    excerpt(text)));
  }
  if (*rate < 1e6 || *rate > 1e14) {
    place.refuse(fmt::format("the rate {} is not within 1 Mb/s to 100 Tb/s", excerpt(text)));
  }
  return Rate{static_cast<std::int64_t>(*rate)};
}

Time parse_latency(std::string_view text, std::string_view bare_unit, const FileLocation& place) {
  const std::optional<double> time = quantity(text, bare_unit, kTimeUnits);
  if (!time) {
    place.refuse(
        fmt::format("{} is not a latency; write it like 500ns, 1us or 0.001ms", excerpt(text)));
  }
  if (*time < 1e3 || *time > 1e12) {
    place.refuse(fmt::format("the latency {} is not within 1 ns to 1 s", excerpt(text)));
  }
  return Time{static_cast<std::int64_t>(*time)};
}

std::optional<Time> latency_of_length(std::string_view text, std::string_view bare_unit) {
  const std::optional<double> time = quantity(text, bare_unit, kCableUnits);
  if (!time || *time <= 0 || *time > 1e12) return std::nullopt;
  return std::max(1_ns, Time{static_cast<std::int64_t>(*time)});
}

double parse_loss(std::string_view text, const FileLocation& place) {
  const bool is_percentage = text.ends_with('%');
  const double loss =
      to_number(trimmed(text.substr(0, text.size() - (is_percentage ? 1 : 0)))).value_or(-1) /
      (is_percentage ? 100 : 1);
  if (loss < 0 || loss > 1) {
    place.refuse(fmt::format("the loss is {}; it must be from 0 to 1", excerpt(text)));
  }
  return loss;
}

}  // namespace fabricsim::topology::readers
