// Work between windows that grows with the fabric, such as reading every port.
#pragma once

#include <cstddef>
#include <functional>

namespace fabricsim::sim {

// Does the items from `first` until `end`. Other ranges may be under way on other threads.
using RangeWork = std::function<void(std::size_t first, std::size_t end)>;
// Does `work` on all items below `count`, on the threads that the run is using.
using ShareOut = std::function<void(std::size_t count, const RangeWork& work)>;

inline void on_this_thread(std::size_t count, const RangeWork& work) { work(0, count); }

}  // namespace fabricsim::sim
