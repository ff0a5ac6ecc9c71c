// Against the table of DeepEP's normal kernels (deepseek-ai/DeepEP at dd758ca, docs/legacy.md):
// H800s with 400 Gb/s InfiniBand, 4,096 tokens of 7,168 values, each for 8 of 256 experts in at
// most 4 servers, dispatched as FP8 and combined as BF16.
#include <fmt/format.h>

#include "tests/support/scenario_text.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {
namespace {

// The table counts a copy of each token for each server that it reaches, its own included. For one
// server, it counts one for each rank. These are the means under the routing of DeepEP's own test.
double copies_per_token(int ranks) {
  const traffic::TokenRouting routing{.experts = 256, .top_k = 8, .route_limit = 4};
  const int servers = ranks / 8;
  return servers == 1 ? ranks * routing.chance_of_rank(ranks, 1)
                      : servers * routing.chance_of_server(ranks, servers);
}

double gigabytes_per_second(traffic::Collective collective, int ranks) {
  const int per_token =
      collective == traffic::Collective::dispatch ? 7168 + (7168 / 128 * 4) : 7168 * 2;
  scenarios::Scenario scenario =
      testing::scenario(fmt::format("profile: [infiniband, h800]\nrecord_causes: false\nfabric: "
                                    "{{servers: {}}}\njobs: [{{size: {}B}}]",
                                    ranks / 8, 4096 * per_token));
  // No key makes a job of one dispatch.
  scenarios::JobSpec& job = scenario.jobs.front();
  job.request.collective = collective;
  job.model.model.experts = 256;
  job.model.model.top_k = 8;
  job.model.model.route_limit = 4;
  const Time time = testing::collective_time(execute(make_plan(scenario), {}));
  return job.request.size.real() * copies_per_token(ranks) / 1000 / testing::microseconds(time);
}

}  // namespace

Rows deep_ep() {
  using enum traffic::Collective;
  Rows rows;
  for (const auto& [ranks, out, back] :
       {std::array{8, 153, 158}, {16, 43, 43}, {32, 58, 57}, {64, 51, 50}}) {
    rows.push_back(
        within(fmt::format("{}dispatch among {} ranks", ranks == 8 ? "*Calibration:* " : "", ranks),
               out, gigabytes_per_second(dispatch, ranks), 15));
    rows.push_back(within(fmt::format("combine among {} ranks", ranks), back,
                          gigabytes_per_second(combine, ranks), 15));
  }
  return rows;
}

}  // namespace fabricsim::validation
