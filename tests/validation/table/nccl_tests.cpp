// Against public runs of nccl-tests. A curve from which a profile takes a figure is marked as
// calibration.
#include <algorithm>

#include "tests/validation/table/curve.h"

namespace fabricsim::validation {
namespace {

constexpr Bytes kGibibyte = 1024_MiB;
constexpr Bytes kLargest = kGibibyte * 16;
constexpr double kUsualPercent = 5;
// For the racks, whose sources give a few sizes and little of the set-up.
constexpr double kRackPercent = 10;

Curve of_ten_servers(int gpus, const std::string& collective) {
  const Curve curve = measured_curve("h100", 10, gpus, collective);
  const bool calibrates =
      gpus == 1 ? collective == "sendrecv"
                : gpus == 8 && (collective == "reducescatter" || collective == "allreduce");
  return calibrates ? curve.for_calibration() : curve;
}

// Returns rows for each of the five collectives on ten servers. measure(curve) gives them.
Rows for_each_collective(int gpus, const auto& measure) {
  Rows rows;
  for (const std::string collective :
       {"allreduce", "allgather", "reducescatter", "alltoall", "sendrecv"}) {
    const bool is_missed = gpus == 8 && (collective == "alltoall" || collective == "sendrecv");
    for (Row row : measure(of_ten_servers(gpus, collective))) {
      // The all-to-all's mean is within its target.
      row.is_known_miss = is_missed && !(collective == "alltoall" && row.reference_is_bound);
      rows.push_back(std::move(row));
    }
  }
  return rows;
}

Rows up_to_a_gibibyte(const Curve& curve) {
  return {curve.mean_of_small_sizes(), curve.worst(kGibibyte, kGibibyte, kUsualPercent)};
}

Rows beyond_a_gibibyte(const Curve& curve) {
  return {curve.worst(kGibibyte * 2, kLargest, kUsualPercent)};
}

// Its source names the settings.
Curve of_128_servers() {
  Curve curve = measured_curve("h100", 128, 8, "allreduce");
  curve.name += ", ring with LL128";
  curve.scenario =
      "fabric: {servers: 128}\ntransport: {queue_pairs: 2}\nnccl: {channels: 32}\n"
      "jobs: [{algorithm: ring, protocol: ll128}]";
  return curve;
}

}  // namespace

Rows nccl_small_clusters() {
  Rows rows;
  for (const Curve& curve :
       {measured_curve("h100", 1, 8, "allgather"), measured_curve("h100", 1, 8, "allreduce"),
        measured_curve("a100_sophia", 2, 8, "allreduce").for_calibration(),
        measured_curve("a100_sophia", 2, 8, "alltoall"), measured_curve("a100", 2, 8, "allreduce"),
        measured_curve("gb200_gcp", 2, 4, "allgather").for_calibration(),
        measured_curve("b200_gcp", 2, 8, "allgather").for_calibration()}) {
    rows.push_back(curve.mean_of_small_sizes());
    rows.push_back(curve.worst(kGibibyte, kLargest, kUsualPercent));
  }
  return rows;
}

Rows nccl_ten_servers_of_one_gpu() { return for_each_collective(1, up_to_a_gibibyte); }
Rows nccl_ten_servers_of_two_gpus() { return for_each_collective(2, up_to_a_gibibyte); }
Rows nccl_ten_full_servers() { return for_each_collective(8, up_to_a_gibibyte); }

Rows nccl_ten_servers_large() {
  Rows rows;
  for (const int gpus : {1, 2, 8}) {
    std::ranges::move(for_each_collective(gpus, beyond_a_gibibyte), std::back_inserter(rows));
  }
  return rows;
}

Rows nccl_one_rack() {
  const auto whole = [](const Curve& curve) { return curve.worst({}, kLargest, kRackPercent); };
  return {whole(measured_curve("gb200_coreweave", 18, 4, "allreduce").for_calibration()),
          whole(measured_curve("gb300_oci", 2, 4, "allreduce").for_calibration()),
          whole(measured_curve("gb300_oci", 16, 4, "allreduce").for_calibration()),
          whole(measured_curve("gb200_oci", 16, 4, "allreduce")),
          whole(measured_curve("gb300_oci", 2, 4, "alltoall")),
          whole(measured_curve("gb300_oci", 16, 4, "alltoall")),
          known_miss(whole(measured_curve("gb200_oci", 16, 4, "alltoall")))};
}

Rows nccl_several_racks() {
  const auto whole = [](const Curve& curve) { return curve.worst({}, kLargest, kRackPercent); };
  return {known_miss(whole(measured_curve("gb200_coreweave", 36, 4, "allreduce"))),
          known_miss(whole(measured_curve("gb200_oci", 48, 4, "allreduce"))),
          known_miss(whole(measured_curve("gb200_oci", 48, 4, "alltoall")))};
}

Rows nccl_128_servers() { return {of_128_servers().worst(kGibibyte * 8, kLargest, kUsualPercent)}; }

Rows nccl_trends() {
  Rows rows;
  const auto add = [&](const Curve& curve, Bytes size) {
    const Row row = curve.worst(size, size, 0);
    rows.push_back(trend(row.what, row.reference, row.ours));
  };
  add(of_128_servers(), kGibibyte);
  add(of_128_servers(), kGibibyte * 4);
  add(measured_curve("h100_coreweave", 12, 8, "allreduce"), kGibibyte * 2);
  add(measured_curve("gb200_coreweave", 360, 4, "allreduce"), kGibibyte);
  for (const int servers : {2, 8, 32, 128}) {
    const Curve curve = measured_curve("gh200_alps", servers, 4, "allreduce");
    const Reading smallest = curve.readings({}, 8_B).at(0);
    const double measured = curve.microseconds.front();
    rows.push_back(trend(curve.name + ", 8 B: time in us", measured,
                         measured * smallest.measured / smallest.simulated));
  }
  return rows;
}

}  // namespace fabricsim::validation
