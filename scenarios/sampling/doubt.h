// How far a timeline may be off, and which transfers are most worth a sample.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "scenarios/sampling/scenes.h"

namespace fabricsim::scenarios::sampling {

// Returns the n-th of a row of numbers that spread evenly from 0 to 1: the multiples of the golden
// ratio.
inline double even_place(int n) {
  const double place = 0.5 + (0.6180339887 * n);
  return place - std::floor(place);
}

// Transfers of one family in one situation form a class. The samples of a class leave some doubt
// about its transfers' times. That counts for a job as far as the class is on its critical paths.
class Doubt {
 public:
  using Class = std::pair<std::uint32_t, Situation>;
  // How often each class has been the focus of a scene.
  using Attempts = std::map<Class, int>;

  // The arguments must outlive it.
  Doubt(const TransferModel& model, const Corrections& corrections, const Timeline& timeline);

  // Returns the share by which the job's steps, or its rounds of flows, may be off.
  [[nodiscard]] double error_of(std::uint32_t job) const;
  // Returns the transfer whose sample would remove most doubt, if that is worth a sample.
  std::optional<std::uint32_t> most_doubtful(Attempts& attempts) const;
  // Counts a scene that is going to be sampled.
  void expect(const Scene& scene);

 private:
  struct Entry {
    std::uint32_t job = 0;
    // These three are shares of the job's time.
    double critical = 0;
    double borrowed = 0;  // The part of `critical` whose operations have no samples of their own.
    double busy = 0;      // The time of all its transfers, as a mean over the job's ranks.
    std::vector<std::uint32_t> on_paths{};  // Its transfers on critical paths, and some others.
    std::vector<std::uint32_t> off_paths{};
    double samples = 0;
    double expected = 0;  // The scenes that have it, and have not run yet.
    // The rest are shares of a transfer's time.
    double between_samples = 0;
    double between_operations = 0;
    double bias = 0;  // What more samples would not remove.
  };

  void weigh_paths();
  void weigh_transfers();
  void judge(const Class& key, Entry& entry) const;
  [[nodiscard]] static double noise_of(const Entry& entry, double samples);
  [[nodiscard]] Class class_of(const Transfer& transfer) const {
    return {model_.operations[transfer.operation].family, transfer.situation};
  }

  const TransferModel& model_;
  const Corrections& corrections_;
  const Timeline& timeline_;
  std::vector<double> job_ps_;  // By job, the length of all its paths.
  std::map<Class, Entry> classes_;
};

}  // namespace fabricsim::scenarios::sampling
