// Quantities as people read them, to four digits: "1.37 ms", "32 MiB", "400 Gb/s".
#pragma once

#include <string>

#include "sim/units.h"

namespace fabricsim {

std::string readable(Time time);
std::string readable(Bytes size);
std::string readable(Rate rate);

}  // namespace fabricsim
