#include "scenarios/yaml/quantities.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <limits>
#include <span>

#include "sim/base/text_file.h"

namespace fabricsim::scenarios {
namespace {

// This bound is far above any valid value, yet its product with a unit's scale fits in 128 bits.
constexpr Int128 kHuge = Int128{1} << 80;

// A number at the front of some text, as a fraction, and the text that follows it.
struct Number {
  Int128 numerator = 0;
  Int128 denominator = 1;
  std::string_view rest;
};

std::string_view without_spaces(std::string_view text) {
  // Word processors put a no-break space between a number and its unit.
  for (const std::string_view space : {" ", "\t", "\u00a0", "\u202f"}) {
    while (text.starts_with(space)) text.remove_prefix(space.size());
    while (text.ends_with(space)) text.remove_suffix(space.size());
  }
  return text;
}

void append_digit(Int128& number, int digit, std::string_view whole) {
  number = (number * 10) + digit;
  if (number > kHuge) throw BadValue{fmt::format("{} has too many digits", excerpt(whole))};
}

void read_exponent(Number& number, std::string_view whole) {
  std::string_view digits = number.rest;
  if (!digits.starts_with('e') && !digits.starts_with('E')) return;
  digits.remove_prefix(digits.substr(1).starts_with('+') ? 2 : 1);
  int exponent = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), exponent);
  if (error != std::errc{}) return;
  number.rest = {end, digits.end()};
  for (; exponent > 0 && number.numerator != 0; --exponent) {
    append_digit(number.numerator, 0, whole);
  }
  for (; exponent < 0; ++exponent) append_digit(number.denominator, 0, whole);
}

Number read_number(std::string_view whole, std::string_view example) {
  Number number{.rest = without_spaces(whole)};
  const bool negative = number.rest.starts_with('-');
  if (negative || number.rest.starts_with('+')) number.rest.remove_prefix(1);
  bool has_digit = false;
  bool in_fraction = false;
  for (; !number.rest.empty(); number.rest.remove_prefix(1)) {
    const char c = number.rest.front();
    if (c == '.' && !in_fraction) {
      in_fraction = true;
      continue;
    }
    if (!is_digit(c)) break;
    has_digit = true;
    append_digit(number.numerator, c - '0', whole);
    if (in_fraction) append_digit(number.denominator, 0, whole);
  }
  if (!has_digit) throw BadValue{fmt::format("expected {}, not {}", example, excerpt(whole))};
  if (number.rest.starts_with(',')) {
    throw BadValue{
        fmt::format("the comma in {} is ambiguous; write decimals with a point, and "
                    "thousands with no separator",
                    excerpt(whole))};
  }
  read_exponent(number, whole);
  if (negative) number.numerator = -number.numerator;
  number.rest = without_spaces(number.rest);
  return number;
}

struct Unit {
  std::string_view name;
  std::int64_t scale;
};

struct Dimension {
  std::string_view example;
  std::span<const Unit> units;
  std::string_view shown_units;
  // Names the unit of which the value must be a whole number. Empty if it may be rounded.
  std::string_view finest;
};

constexpr std::int64_t kKilo = 1000;
constexpr std::int64_t kMega = kKilo * kKilo;
constexpr std::int64_t kGiga = kKilo * kMega;
constexpr std::int64_t kTera = kKilo * kGiga;

constexpr auto kByteUnits = std::to_array<Unit>({{"B", 1},
                                                 {"kB", kKilo},
                                                 {"MB", kMega},
                                                 {"GB", kGiga},
                                                 {"TB", kTera},
                                                 {"KiB", 1LL << 10},
                                                 {"MiB", 1LL << 20},
                                                 {"GiB", 1LL << 30},
                                                 {"TiB", 1LL << 40}});
constexpr auto kTimeUnits = std::to_array<Unit>({{"ps", 1},
                                                 {"ns", kKilo},
                                                 {"us", kMega},
                                                 {"\u00b5s", kMega},
                                                 {"\u03bcs", kMega},
                                                 {"ms", kGiga},
                                                 {"s", kTera}});
constexpr auto kRateUnits = std::to_array<Unit>({{"bps", 1},
                                                 {"kbps", kKilo},
                                                 {"Mbps", kMega},
                                                 {"Gbps", kGiga},
                                                 {"Tbps", kTera},
                                                 {"kb/s", kKilo},
                                                 {"Mb/s", kMega},
                                                 {"Gb/s", kGiga},
                                                 {"Tb/s", kTera},
                                                 {"Mbit/s", kMega},
                                                 {"Gbit/s", kGiga},
                                                 {"Tbit/s", kTera},
                                                 {"MB/s", 8 * kMega},
                                                 {"GB/s", 8 * kGiga},
                                                 {"TB/s", 8 * kTera},
                                                 {"GiB/s", 8LL << 30}});
constexpr std::int64_t kPicosecondsPerMetre = kTimePerMetre.count();
constexpr auto kLengthUnits =
    std::to_array<Unit>({{"m", kPicosecondsPerMetre}, {"km", kPicosecondsPerMetre* kKilo}});

// Units match in any case, except that b means bits and B bytes. A unit with an i in it, such as
// MiB or Gbit/s, is unambiguous in any case.
bool matches(std::string_view written, const Unit& unit) {
  const bool is_unambiguous = unit.name.find('i') != std::string_view::npos;
  return boost::iequals(written, unit.name) &&
         (is_unambiguous || written.find('B') == unit.name.find('B'));
}

std::int64_t parse_quantity(std::string_view text, const Dimension& dimension) {
  const Number number = read_number(text, dimension.example);
  if (number.rest.empty()) {
    throw BadValue{
        fmt::format("{} has no unit; valid units: {}", excerpt(text), dimension.shown_units)};
  }
  const auto unit =
      std::ranges::find_if(dimension.units, [&](const Unit& u) { return matches(number.rest, u); });
  if (unit == dimension.units.end()) {
    const bool only_case = std::ranges::any_of(
        dimension.units, [&](const Unit& u) { return boost::iequals(number.rest, u.name); });
    throw BadValue{fmt::format("{} has the wrong unit {}{}; valid units: {}", excerpt(text),
                               excerpt(number.rest), only_case ? " (b is bits, B is bytes)" : "",
                               dimension.shown_units)};
  }
  const Int128 scaled = number.numerator * unit->scale;
  if (scaled % number.denominator != 0 && !dimension.finest.empty()) {
    throw BadValue{fmt::format("{} is not a whole number of {}", excerpt(text), dimension.finest)};
  }
  // The caller's range check refuses what is clamped here.
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  return static_cast<std::int64_t>(std::clamp<Int128>(scaled / number.denominator, -kMost, kMost));
}

// Reads a number, or two with `separator` between them, as one fraction.
Number read_quotient(std::string_view text, char separator, std::string_view example) {
  Number number = read_number(text, example);
  if (!number.rest.starts_with(separator)) return number;
  const Number below = read_number(number.rest.substr(1), example);
  constexpr Int128 kMost = Int128{1} << 60;
  if (below.numerator <= 0 || std::max({number.numerator, -number.numerator, number.denominator,
                                        below.numerator, below.denominator}) > kMost) {
    throw BadValue{fmt::format("expected {}, not {}", example, excerpt(text))};
  }
  return {.numerator = number.numerator * below.denominator,
          .denominator = number.denominator * below.numerator,
          .rest = below.rest};
}

}  // namespace

Bytes parse_bytes(std::string_view text) {
  return Bytes{parse_quantity(text, {"a size such as 16MiB", kByteUnits,
                                     "B, kB, MB, GB, TB, KiB, MiB, GiB, TiB", "bytes"})};
}

Time parse_time(std::string_view text) {
  return Time{parse_quantity(
      text, {"a time such as 250ns", kTimeUnits, "ps, ns, us, ms, s", "picoseconds"})};
}

Rate parse_rate(std::string_view text) {
  return Rate{parse_quantity(
      text, {"a rate such as 400Gbps", kRateUnits,
             "Mbps, Gbps, Tbps (bits); MB/s, GB/s, TB/s (bytes)", "bits per second"})};
}

Time parse_cable(std::string_view text) {
  return Time{parse_quantity(text, {"a length such as 3m", kLengthUnits, "m, km", ""})};
}

topology::Ratio parse_ratio(std::string_view text) {
  constexpr std::string_view kExample = R"(a positive ratio such as "2:1", "1:2" or 1.5)";
  constexpr Int128 kMost = 1'000'000'000;
  const Number number = read_quotient(text, ':', kExample);
  if (!number.rest.empty() || number.numerator <= 0 ||
      std::max(number.numerator, number.denominator) > kMost) {
    throw BadValue{fmt::format("expected {}, not {}", kExample, excerpt(text))};
  }
  return {.down = static_cast<std::int64_t>(number.numerator),
          .up = static_cast<std::int64_t>(number.denominator)};
}

double parse_real(std::string_view text) {
  constexpr std::string_view kExample = "a number such as 0.125, 1/8 or 20%";
  const Number number = read_quotient(text, '/', kExample);
  const bool percent = number.rest == "%";
  if (!number.rest.empty() && !percent) {
    throw BadValue{fmt::format("expected {}, not {}", kExample, excerpt(text))};
  }
  return static_cast<double>(number.numerator) /
         (static_cast<double>(number.denominator) * (percent ? 100 : 1));
}

Int128 parse_integer(std::string_view text) {
  const Number number = read_number(text, "a whole number");
  // "1.000" is refused, because the point could be a thousands separator.
  if (!number.rest.empty() || number.denominator >= kKilo ||
      number.numerator % number.denominator != 0) {
    throw BadValue{fmt::format("expected a whole number, not {}", excerpt(text))};
  }
  return number.numerator / number.denominator;
}

}  // namespace fabricsim::scenarios
