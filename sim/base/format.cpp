#include "sim/base/format.h"

#include <fmt/format.h>

#include <array>
#include <span>

namespace fabricsim {
namespace {

std::string scaled(double amount, double step, std::span<const char* const> units) {
  while (amount >= step && units.size() > 1) {
    amount /= step;
    units = units.subspan(1);
  }
  constexpr double kFourDigits = 9999;
  return amount > kFourDigits ? fmt::format("{:.0f} {}", amount, units.front())
                              : fmt::format("{:.4g} {}", amount, units.front());
}

}  // namespace

std::string readable(Time time) {
  if (time == Time{}) return "0 s";
  return scaled(time.real(), 1000, std::array{"ps", "ns", "us", "ms", "s"});
}

std::string readable(Bytes size) {
  return scaled(size.real(), 1024, std::array{"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string readable(Rate rate) {
  return scaled(rate.real(), 1000, std::array{"b/s", "kb/s", "Mb/s", "Gb/s", "Tb/s"});
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string whole_percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

}  // namespace fabricsim
