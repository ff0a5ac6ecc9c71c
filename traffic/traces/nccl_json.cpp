// Reads the JSON that nccl-tests writes with the option -J.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>

#include "sim/base/numbers.h"
#include "traffic/programs/program.h"
#include "traffic/traces/nccl_log_builder.h"
#include "traffic/traces/shallow_json.h"

namespace fabricsim::traffic {
namespace {

using nlohmann::json;

std::string word_at(const json& object, const char* key) {
  return lower_case(trimmed(object.value(key, "")));
}

void read_json_result(const json& row, const FileLocation& place, NcclLogBuilder& test) {
  const json& times =
      row.at(row.value("out_of_place", json{}).is_null() ? "in_place" : "out_of_place");
  const auto number = [&](const char* key) {
    return parse_number(times.at(key).dump(), key, 1e12, place);
  };
  const std::string type = word_at(row, "type");
  const std::string redop = word_at(row, "redop");
  const std::string root = word_at(row, "root");
  const Bytes size{
      parse_count(row.at("size").dump(), "the size", 0, kLargestMessage.count(), place)};
  if (size == Bytes{}) return;
  test.columns.has_cpu_time = times.contains("cpu_time");
  test.add_result({.size = size,
                   .count = row.at("count").get<double>(),
                   .type = type,
                   .redop = redop,
                   .root = root,
                   .microseconds = number(test.columns.has_cpu_time ? "cpu_time" : "time"),
                   .algbw = number("alg_bw"),
                   .busbw = number("bus_bw")},
                  place);
}

}  // namespace

NcclLogBuilder read_nccl_json(const TextFile& file) {
  const FileLocation place = file.whole();
  const json document = parse_shallow(file.text);
  if (!document.is_object()) place.refuse("begins as JSON, but is damaged or cut short");
  NcclLogBuilder test;
  try {
    const json arguments = document.value("args", json::array());
    if (!arguments.empty() && contains(arguments.at(0).get<std::string>(), "_perf")) {
      test.name_test(arguments.at(0).get<std::string>());
    }
    for (const json& device :
         document.value("config", json::object()).value("devices", json::array())) {
      test.add_rank(parse_count(device.at("rank").dump(), "the rank", 0, kMaxRanks, place),
                    word_at(device, "hostname"), device.value("group", json{}).dump());
    }
    for (const json& row : document.at("results")) read_json_result(row, place, test);
  } catch (const json::exception& error) {
    place.refuse(std::string{"is not the JSON of nccl-tests: "} + error.what());
  }
  return test;
}

}  // namespace fabricsim::traffic
