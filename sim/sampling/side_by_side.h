// Runs independent samples on several threads.
#pragma once

#include <cstddef>
#include <functional>

namespace fabricsim::sim {

// Calls work(item) for each item below `count`, on at most `threads` threads. Throws what `work`
// throws.
void run_side_by_side(std::size_t count, std::size_t threads,
                      const std::function<void(std::size_t)>& work);

}  // namespace fabricsim::sim
