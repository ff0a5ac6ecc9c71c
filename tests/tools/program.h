// For tests that use the program as a user does.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/process.h"

namespace fabricsim::testing {

using ::testing::HasSubstr;

class Program : public ::testing::Test, public Scratch {
 protected:
  Program() {
    write("job.yaml",
          "profile: ideal\n"
          "fabric: {wiring: tor, servers: 4, gpus_per_server: 2, leaf_downlinks: 2}\n"
          "routing: static\n"
          "switch: {pfc: {xoff: 20KiB}}\n"
          "jobs: [{name: train, algorithm: ring, size: 1MiB, group: same-rank, steps: 2, "
          "compute: 100us}]\n");
  }

  [[nodiscard]] std::string output(const std::string& line, int status = 0) const {
    const Finished finished = shell(line);
    EXPECT_EQ(finished.status, status) << line << "\n" << finished.err;
    return finished.out;
  }
  [[nodiscard]] nlohmann::json json(const std::string& line, int status = 0) const {
    return nlohmann::json::parse(output(line + " --json", status));
  }
  void expect_failure(const std::string& line, int status, const std::string& message) const {
    const Finished finished = shell(line);
    EXPECT_EQ(finished.status, status) << line;
    EXPECT_THAT(finished.err, HasSubstr(message));
    EXPECT_EQ(std::ranges::count(finished.err, '\n'), 1) << finished.err;
    EXPECT_EQ(finished.out, "");
  }
};

}  // namespace fabricsim::testing
