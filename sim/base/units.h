// Time, size and rate as distinct types, so that the compiler refuses a rate where a time belongs.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>

namespace fabricsim {

template <class Unit>
class Quantity {
 public:
  constexpr Quantity() = default;
  constexpr explicit Quantity(std::int64_t count) : count_{count} {}

  [[nodiscard]] constexpr std::int64_t count() const { return count_; }
  [[nodiscard]] constexpr double real() const { return static_cast<double>(count_); }

  constexpr bool operator==(const Quantity&) const = default;
  constexpr auto operator<=>(const Quantity&) const = default;
  constexpr Quantity operator+(Quantity other) const { return Quantity{count_ + other.count_}; }
  constexpr Quantity operator-(Quantity other) const { return Quantity{count_ - other.count_}; }
  constexpr Quantity operator*(std::int64_t factor) const { return Quantity{count_ * factor}; }
  constexpr Quantity operator/(std::int64_t parts) const { return Quantity{count_ / parts}; }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
  constexpr Quantity& operator-=(Quantity other) { return *this = *this - other; }

 private:
  std::int64_t count_ = 0;
};

using Time = Quantity<struct Picoseconds>;
using Bytes = Quantity<struct Octets>;
using Rate = Quantity<struct BitsPerSecond>;

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

inline constexpr std::int64_t kPicosecondsPerSecond = 1'000'000'000'000;

// The simulated clock stops here, after 26 days. Three such times can be added without overflow.
inline constexpr Time kEndOfTime{std::int64_t{1} << 61};

// Stands for a time that was not reached, such as the finish of a stranded flow.
inline constexpr Time kNotReached{-1};

constexpr std::int64_t divide_up(std::int64_t amount, std::int64_t unit) {
  return (amount + unit - 1) / unit;
}

// Returns the time to send `size` at `rate`. It is rounded up once, so a link never beats its rate.
constexpr Time transmit_time(Bytes size, Rate rate) {
  const Int128 bit_picoseconds = Int128{size.count()} * 8 * kPicosecondsPerSecond;
  const Int128 picoseconds = (bit_picoseconds + rate.count() - 1) / rate.count();
  return Time{static_cast<std::int64_t>(std::min<Int128>(picoseconds, kEndOfTime.count()))};
}

// Returns the time to send `bytes` without rounding, for use in estimates.
constexpr double picoseconds_for(double bytes, double bits_per_second) {
  return bytes * 8 * kPicosecondsPerSecond / bits_per_second;
}

// Returns the utilisation of a link that sends `bytes` in `span`. It is capped at 1, because a
// packet counts wholly in the span in which it starts, and can overfill a short one.
constexpr double share_of_rate(double bytes, double bits_per_second, Time span) {
  return std::min(1.0, picoseconds_for(bytes, bits_per_second) / span.real());
}

// Returns the bytes that a link carries in `span`, rounded up.
constexpr Bytes bytes_in(Time span, Rate rate) {
  constexpr Int128 kDivisor = Int128{8} * kPicosecondsPerSecond;
  const Int128 bit_picoseconds = Int128{span.count()} * rate.count();
  return Bytes{static_cast<std::int64_t>((bit_picoseconds + kDivisor - 1) / kDivisor)};
}

inline namespace literals {
using LiteralDigits = unsigned long long;
constexpr Time operator""_ps(LiteralDigits n) { return Time{static_cast<std::int64_t>(n)}; }
constexpr Time operator""_ns(LiteralDigits n) { return operator""_ps(n * 1000); }
constexpr Time operator""_us(LiteralDigits n) { return operator""_ns(n * 1000); }
constexpr Time operator""_ms(LiteralDigits n) { return operator""_us(n * 1000); }
constexpr Bytes operator""_B(LiteralDigits n) { return Bytes{static_cast<std::int64_t>(n)}; }
constexpr Bytes operator""_KiB(LiteralDigits n) { return operator""_B(n * 1024); }
constexpr Bytes operator""_MiB(LiteralDigits n) { return operator""_KiB(n * 1024); }
constexpr Rate operator""_Gbps(LiteralDigits n) {
  return Rate{static_cast<std::int64_t>(n * 1'000'000'000)};
}
}  // namespace literals

inline constexpr Time kDay = 1000_ms * 86'400;

// Light takes this long per metre of fibre, as in SONiC's headroom calculation.
inline constexpr Time kTimePerMetre = 5050_ps;

}  // namespace fabricsim
