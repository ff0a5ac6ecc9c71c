#include "tools/study/server_fit.h"

#include <fmt/format.h>

#include <cmath>

#include "scenarios/schema/key_table.h"
#include "scenarios/schema/profiles.h"
#include "scenarios/schema/scenario.h"
#include "scenarios/schema/value_parsers.h"
#include "scenarios/yaml/layers.h"
#include "sim/base/input_error.h"
#include "tools/study/least_squares.h"
#include "traffic/collectives/graphs.h"

namespace fabricsim::tools {
namespace {

using scenarios::Value;

constexpr std::size_t kFewestFittedSizes = 3;
constexpr Bytes kLargestFittedSize = 1024_MiB;
// The largest size counts for more, since most of a job's bytes move at its rate.
constexpr double kWeightOfLargest = 4;

struct Quantity {
  std::string_view name;
  bool is_rate;
  std::vector<std::string> keys;
};

std::vector<std::string> of_each_protocol(const std::string& key) {
  return {"nccl." + key, "nccl.ll128." + key, "nccl.ll." + key};
}

const std::vector<Quantity>& quantities() {
  static const std::vector<Quantity> kQuantities{
      {"launch latency", false, of_each_protocol("launch_latency")},
      {"latency of a hop between GPUs",
       false,
       {"nccl.slice_latency", "nccl.ll128.slice_latency", "nccl.ll.slice_latency",
        "fabric.scale_up.latency"}},
      {"latency from a GPU to its NIC", false, of_each_protocol("proxy_latency")},
      {"time to post a slice", false, of_each_protocol("post_time")},
      {"a thread block's rates",
       true,
       {"nccl.channel_rate", "nccl.forward_rate", "nccl.nvls_rate", "nccl.nvls_head_rate",
        "nccl.ll.channel_rate"}},
      {"NVLink's rate", true, {"fabric.scale_up.rate"}}};
  return kQuantities;
}

Value scaled(const Value& value, bool is_rate, double factor) {
  const double number = is_rate ? read_as(scenarios::rate(), value, "").real() / 8e9
                                : read_as(scenarios::delay(), value, "").real() / 1e6;
  return Value::scalar(fmt::format("{:.3f}{}", number * factor, is_rate ? "GB/s" : "us"),
                       scenarios::Origin::of("--fit", scenarios::kSetLayer));
}

// Returns the keys of a quantity that have a value, and not from the user.
std::vector<std::string> free_keys(const Quantity& quantity, const Value& resolved) {
  std::vector<std::string> keys = quantity.keys;
  std::erase_if(keys, [&](const std::string& key) {
    const Value* const value = resolved.find(key);
    return value == nullptr || value->kind != Value::Kind::scalar || given(value);
  });
  return keys;
}

// Returns the keys that differ from the scenario's, for a logarithm of each quantity's factor.
std::vector<scenarios::Override> changes_for(const scenarios::Scenario& scenario,
                                             std::span<const double> logarithms) {
  std::vector<scenarios::Override> changes;
  for (std::size_t which = 0; which < logarithms.size(); ++which) {
    if (logarithms[which] == 0) continue;
    const Quantity& quantity = quantities()[which];
    for (const std::string& key : free_keys(quantity, scenario.resolved)) {
      changes.push_back({key, scaled(*scenario.resolved.find(key), quantity.is_rate,
                                     std::exp(logarithms[which]))});
    }
  }
  // NCCL chooses by the number of NVLinks, which must not follow the fitted rate.
  const scenarios::NetworkSpec& network = scenario.networks.front();
  if (logarithms.back() != 0) {
    const std::int64_t links = traffic::nvlink_count(network.nccl, network.model.scale_up.rate);
    changes.push_back(
        {"nccl.nvlinks", Value::scalar(std::to_string(links), changes.back().value.origin)});
  }
  return changes;
}

Value with_changes(Value document, std::span<const scenarios::Override> changes) {
  for (const scenarios::Override& change : changes) apply(document, change);
  return document;
}

scenarios::Profile server_profile_of(const Value& resolved) {
  const Value* const named = resolved.find("profile");
  const std::vector<scenarios::Profile> chosen = scenarios::choose_profiles(
      read_profiles(named != nullptr ? named->as_items() : std::vector<Value>{}, "profile", {}));
  return *std::ranges::find(chosen, "server", &scenarios::Profile::kind);
}

}  // namespace

std::vector<Measurement> choose_sizes_to_fit(std::span<const Measurement> all,
                                             const std::string& log) {
  std::vector<Measurement> sorted{all.begin(), all.end()};
  std::ranges::stable_sort(sorted, {}, &Measurement::size);
  sorted.erase(std::ranges::unique(sorted, {}, &Measurement::size).begin(), sorted.end());
  if (sorted.size() < (2 * kFewestFittedSizes) - 1) {
    throw InputError{fmt::format(
        "{}: a fit needs at least {} sizes, so that some are left to check it by, and has {}; run "
        "nccl-tests with -b 8 -e 4G -f 2",
        log, (2 * kFewestFittedSizes) - 1, sorted.size())};
  }
  std::vector<Measurement> chosen;
  for (std::size_t place = 0; place < sorted.size(); place += 2) {
    if (chosen.size() < kFewestFittedSizes || sorted[place].size <= kLargestFittedSize) {
      chosen.push_back(sorted[place]);
    }
  }
  return chosen;
}

ServerFit fit_server(const Value& document, std::span<const Measurement> measurements,
                     const Simulator& simulate) {
  const scenarios::Scenario scenario = scenarios::read_scenario(document);
  if (scenario.networks.size() > 1) {
    scenario.reject("", {"networks"}, "--fit calibrates one network; leave the others out");
  }
  const std::vector<double> logarithms =
      fit_least_squares(quantities().size(), [&](std::span<const double> trial) {
        const Value changed = with_changes(document, changes_for(scenario, trial));
        std::vector<double> errors;
        for (const auto& [size, time] : measurements) {
          errors.push_back(std::log(simulate(changed, size).real() / time.real()));
        }
        errors.back() *= kWeightOfLargest;
        return errors;
      });

  const std::vector<scenarios::Override> changes = changes_for(scenario, logarithms);
  const scenarios::Profile base = server_profile_of(scenario.resolved);
  ServerFit fit{.base = base.name,
                .parameters = {},
                .profile = {},
                .document = with_changes(document, changes)};
  fit.profile.put("kind", Value::scalar("server", {}));
  overlay(fit.profile, with_changes(base.keys, changes));
  for (std::size_t which = 0; which < logarithms.size(); ++which) {
    const Quantity& quantity = quantities()[which];
    fit.parameters.push_back({.name = quantity.name,
                              .factor = std::exp(logarithms[which]),
                              .is_given = free_keys(quantity, scenario.resolved).empty()});
  }
  return fit;
}

}  // namespace fabricsim::tools
