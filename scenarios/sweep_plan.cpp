#include "scenarios/sweep_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "scenarios/keys.h"
#include "scenarios/profiles.h"

namespace fabricsim::scenarios {
namespace {

void move_to_layer(Value& value, Layer layer) {
  value.origin.layer = layer;
  for (Value& child : value.children) move_to_layer(child, layer);
}

std::string text_at(const Value& keys, std::string_view path) {
  const Value* value = keys.find(path);
  return value == nullptr ? "" : to_inline_yaml(*value);
}

}  // namespace

SweepPlan::SweepPlan(Value document, const std::vector<Override>& vary,
                     std::optional<std::int64_t> seeds)
    : document_{std::move(document)} {
  if (const Value* listed = document_.find("sweep.vary")) {
    if (listed->kind == Value::Kind::scalar || listed->kind == Value::Kind::list) {
      refuse(listed->origin, "sweep.vary",
             "expected keys with lists of values, such as {fabric.wiring: [rail, tor]}");
    }
    for (const Value& values : listed->children) {
      // The command line wins over the file.
      const Value* fixed = document_.find(values.key);
      if (fixed != nullptr && fixed->origin.layer > values.origin.layer) continue;
      add_axis({.key = values.key, .value = values});
    }
  }
  for (const Override& axis : vary) {
    if (std::ranges::count(vary, axis.key, &Override::key) > 1) {
      refuse(axis.value.origin, axis.key, "is varied twice; give all its values to one --vary");
    }
    add_axis(axis);
  }

  const Value* in_file = document_.find("sweep.seeds");
  seeds_ = seeds.value_or(
      in_file != nullptr ? read_as(integer(1, kMaxSeeds), *in_file, "sweep.seeds") : 1);
  for (const Override& axis : axes_) {
    points_ *= axis.value.children.size();
    if (points_ * seeds_ > kMaxSweepRuns) {
      refuse(axis.value.origin, axis.key,
             fmt::format("the sweep would have more than {} runs", kMaxSweepRuns));
    }
    if (axis.key == "profile" || axis.key.ends_with(".profile")) check_profile_shows(axis);
  }
}

void SweepPlan::add_axis(Override axis) {
  Value& values = axis.value;
  if (values.kind != Value::Kind::list || values.children.empty()) {
    refuse(values.origin, axis.key, "expected a list of values to vary over");
  }
  std::set<std::string> seen;
  for (const Value& value : values.children) {
    if (seen.insert(to_inline_yaml(value)).second) continue;
    refuse(value.origin, axis.key, in_quotes(to_inline_yaml(value)) + " is listed twice");
  }
  move_to_layer(values, kVaryLayer);
  const auto earlier = std::ranges::find(axes_, axis.key, &Override::key);
  (earlier == axes_.end() ? axes_.emplace_back() : *earlier) = std::move(axis);
}

// Otherwise the table would compare two profiles by name, and not by what they set.
void SweepPlan::check_profile_shows(const Override& axis) const {
  const std::string network =
      axis.key.substr(0, axis.key.size() - std::string_view{"profile"}.size());
  std::vector<Value> profiles;
  profiles.reserve(axis.value.children.size());
  for (const Value& names : axis.value.children) {
    profiles.push_back(expand_profiles(&names, axis.key));
  }
  for (const KeyInfo& key : network_keys().keys()) {
    const auto setting = [&](const Value& profile) {
      const std::string text = text_at(profile, key.path);
      return text.empty() ? std::string{key.fallback} : text;
    };
    if (std::ranges::count(profiles, setting(profiles.front()), setting) == std::ssize(profiles)) {
      continue;
    }
    for (const std::string_view path : {key.path, key.alternative}) {
      const Value* mask = path.empty() ? nullptr : document_.find(network + std::string{path});
      if (mask == nullptr) continue;
      refuse(mask->origin, network + std::string{path},
             fmt::format(
                 "masks {}, in which the varied profiles differ; remove it, or vary something else",
                 key.path));
    }
  }
}

std::vector<std::size_t> SweepPlan::coordinates(std::size_t point) const {
  std::vector<std::size_t> result(axes_.size());
  for (std::size_t axis = axes_.size(); axis-- > 0;) {
    result[axis] = point % axes_[axis].value.children.size();
    point /= axes_[axis].value.children.size();
  }
  return result;
}

std::size_t SweepPlan::point_at(const std::vector<std::size_t>& coordinates) const {
  std::size_t point = 0;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    point = (point * axes_[axis].value.children.size()) + coordinates[axis];
  }
  return point;
}

Scenario SweepPlan::scenario(std::size_t point, std::size_t seed_offset) const {
  Value document = document_;
  const std::vector<std::size_t> position = coordinates(point);
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    apply(document, {.key = axes_[axis].key, .value = axes_[axis].value.children[position[axis]]});
  }
  Scenario scenario = read_scenario(std::move(document));
  scenario.run.seed += seed_offset;
  scenario.resolved.find("seed")->text = std::to_string(scenario.run.seed);
  return scenario;
}

}  // namespace fabricsim::scenarios
