// Against SONiC's table for the SN5600 (sonic-buildimage, pg_profile_lookup.ini), and the bytes
// that a cable holds.
#include <fmt/format.h>

#include "tests/support/scenario_text.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {
namespace {

using namespace testing;

constexpr std::array kMetres{5, 40, 300};
struct TableRow {
  int gbps;
  std::array<double, kMetres.size()> headroom;
};
constexpr auto kSpectrum4 = std::to_array<TableRow>({{100, {113'664, 126'976, 225'280}},
                                                     {200, {131'072, 157'696, 355'328}},
                                                     {400, {231'424, 283'648, 677'888}},
                                                     {800, {257'024, 362'496, 1'150'976}}});

// Eight senders fill a port that one of them could fill, with a pause threshold of one byte.
sim::Results incast(int gbps, int metres, Sets sets) {
  sets.push_back(fmt::format("fabric.link={{rate: {}Gbps, length: {}m}}", gbps, metres));
  sets.emplace_back("switch.pfc.xoff=1B");
  return run(one_leaf_incast(8, 2_MiB), sets).results;
}

}  // namespace

Rows headroom() {
  Rows rows;
  double drops = 0;
  double cases_that_drop = 0;
  for (const auto& [gbps, expected] : kSpectrum4) {
    for (std::size_t i = 0; i < kMetres.size(); ++i) {
      const sim::Results spectrum = incast(gbps, kMetres[i], {"profile=spectrum4"});
      rows.push_back(within(fmt::format("Spectrum-4, {}G, {} m", gbps, kMetres[i]), expected[i],
                            spectrum.ports.back().headroom.real(), 0));
      drops +=
          static_cast<double>(spectrum.totals.drops + incast(gbps, kMetres[i], {}).totals.drops);

      const double round_trip_bytes = 2 * kMetres[i] * 5.05 * gbps / 8;
      const Sets too_little{fmt::format("switch.pfc.headroom={:.0f}B", 0.8 * round_trip_bytes)};
      if (incast(gbps, kMetres[i], too_little).totals.drops > 0) ++cases_that_drop;
    }
  }
  rows.push_back(within("drops in an incast on these twelve links, by either rule", 0, drops, 0));
  rows.push_back(within("links of the twelve that drop with 80% of the cable's bytes", 12,
                        cases_that_drop, 0));
  return rows;
}

}  // namespace fabricsim::validation
