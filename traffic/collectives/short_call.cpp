#include "traffic/collectives/short_call.h"

#include <algorithm>
#include <cmath>

namespace fabricsim::traffic {
namespace {

// In a call of up to so many loops, a last loop that is not full matters, and so all are kept.
constexpr double kFewLoops = 3;
constexpr double kFewestRounds = 2;

double bytes_of(const CallPlan& plan) {
  return plan.volume.through_nics + plan.volume.through_scale_up;
}

}  // namespace

// A smaller buffer alone would not do. A ring cuts a buffer of less than one loop into smaller
// chunks, and then waits for latency where the whole call waits for links.
ShortCall shorten(const CallPlan& whole, double share) {
  if (share >= 1 || bytes_of(whole) == 0) return {whole};
  CallPlan plan = whole;
  Bytes& size = plan.call.request.size;
  const auto [loop, rounds, fewest_loops] = whole.channels.front()->repeats(whole.call);
  const double loops = size.real() / loop.real();
  share = std::max(share, static_cast<double>(fewest_loops) / loops);
  const bool cuts_rounds = static_cast<double>(rounds) > kFewestRounds;
  if (loops * share >= 1 || fewest_loops > 0 || (cuts_rounds && loops > kFewLoops)) {
    size = std::min(size, loop * std::max<std::int64_t>(1, std::llround(loops * share)));
  } else if (!cuts_rounds) {
    size = Bytes{std::llround(std::ceil(size.real() * share))};
  }
  if (cuts_rounds && loops * share < 1) {
    const double kept = std::round(static_cast<double>(rounds) * share *
                                   whole.call.request.size.real() / size.real());
    // Half a round less is rounded up to the same number.
    plan.call.share_of_rounds = (std::max(kept, kFewestRounds) - 0.5) / static_cast<double>(rounds);
  }
  plan.volume = volume_of(plan);
  const double kept = bytes_of(plan) / bytes_of(whole);
  return kept > 0 && kept < 1 ? ShortCall{plan, kept} : ShortCall{whole};
}

}  // namespace fabricsim::traffic
