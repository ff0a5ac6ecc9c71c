// Input that could exhaust a machine gets status 2 and one line, within 2 GiB and 10 s.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/tools/program.h"

namespace fabricsim::testing {
namespace {

class HostileInput : public Program {
 protected:
  void expect_refused(const std::string& arguments, const std::string& message) const {
    expect_failure("ulimit -v 2097152; timeout 10 fabricsim run " + arguments, 2, message);
  }
  void expect_text_refused(const std::string& yaml, const std::string& message) const {
    write("bad.yaml", yaml);
    expect_refused("bad.yaml", message);
  }
};

TEST_F(HostileInput, AnAliasBombAndDeepNesting) {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int level = 1; level < 12; ++level) {
    const std::vector<std::string> copies(9, fmt::format("*a{}", level - 1));
    bomb += fmt::format("a{0}: &a{0} [{1}]\n", level, fmt::join(copies, ", "));
  }
  expect_text_refused(bomb, "more than 4000000 values");
  expect_text_refused("a: " + std::string(1'000'000, '['), "nested more than 32 deep");
}

TEST_F(HostileInput, NumbersOutOfAllRange) {
  for (const char* change :
       {"fabric.servers=1000000000", "jobs.0.size=99999999999999999999TiB", "jobs.0.compute=1e30s",
        "jobs.0.steps=18446744073709551617", "fabric.link.rate=1e400Gbps"}) {
    const std::string_view key{change, std::string_view{change}.find('=')};
    expect_refused(fmt::format("job.yaml --set {}", change), std::string{key} + ": '");
  }
  expect_refused("job.yaml --set fabric.servers=1000000 --set fabric.gpus_per_server=1000",
                 "1048576");
}

TEST_F(HostileInput, NotANumber) {
  for (const std::string key : {"jobs.0.size", "jobs.0.skew", "fabric.oversubscription", "seed"}) {
    for (const char* value : {".nan", "NaN", "nanB", "inf"}) {
      expect_refused(fmt::format("job.yaml --set {}={}", key, value), key + ": ");
    }
  }
}

TEST_F(HostileInput, WhatIsNoTextFile) {
  write("empty", "");
  std::ignore = output("mkdir folder; head -c 100000 \"$(command -v fabricsim)\" > binary");
  for (const std::string name : {"empty", "binary", "folder"}) {
    expect_refused(name, name);
    expect_refused("job.yaml --set fabric.file=" + name, name);
    for (const char* format : {"chakra", "goal", "simai", "htsim", "hpcc", "msccl, size: 1MiB"}) {
      expect_refused(fmt::format("job.yaml --set 'jobs=[{{file: {}, format: {}}}]'", name, format),
                     name);
    }
  }
}

TEST_F(HostileInput, FilesThatClaimAHugeLength) {
  for (const auto& [format, text] : std::vector<std::pair<std::string, std::string>>{
           {"chakra", "\xff\xff\xff\xff\xff\xff\xff\x7f"},
           {"goal", "num_ranks 1000000000000\n"},
           {"goal", "num_ranks 1000000\n"},
           {"simai", "MICRO\n1000000000000\n"},
           {"htsim", "Nodes 4\nConnections 1000000000000\n"},
           {"hpcc", "1000000000000\n0 1 3 100 1000 2\n"},
           {"msccl, size: 1MiB",
            "<algo coll='allreduce' ngpus='1000000000' nchunksperloop='1'/>"}}) {
    write("huge.0.et", text);
    expect_refused(fmt::format("job.yaml --set 'jobs=[{{file: huge.0.et, format: {}}}]'", format),
                   "huge.0.et");
  }
  write("huge.txt", "1000000000 1 1000000000000\n0\n0 1 100Gbps 1us 0\n");
  expect_refused("job.yaml --set 'fabric={file: huge.txt, format: hpcc}'", "huge.txt");
}

}  // namespace
}  // namespace fabricsim::testing
