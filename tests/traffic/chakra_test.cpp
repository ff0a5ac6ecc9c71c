// Chakra traces that the tests encode themselves.
#include <fmt/ranges.h>

#include "tests/support/trace_files.h"

namespace fabricsim::testing {
namespace {

using ::testing::HasSubstr;

struct NodeText {
  std::uint64_t id = 0;
  std::uint64_t type = 4;
  std::vector<std::uint64_t> after{};
  std::uint64_t microseconds = 0;
  std::vector<std::pair<std::string, std::int64_t>> numbers{};
  std::string group{};
  std::string inputs{};
  std::string more{};  // Further fields, encoded.
};

NodeText collective_node(std::uint64_t id, std::int64_t type, std::int64_t size,
                         std::vector<std::uint64_t> after = {}, std::string group = "") {
  return {.id = id,
          .type = 7,
          .after = std::move(after),
          .numbers = {{"comm_type", type}, {"comm_size", size}},
          .group = std::move(group)};
}

// Protobuf's wire format, written out so that it checks the library that reads it.
std::string varint(std::uint64_t number) {
  const auto low = static_cast<char>(number & 127);
  return number < 128 ? std::string{low} : static_cast<char>(low | 128) + varint(number >> 7);
}
std::string number_field(int tag, std::uint64_t number) {
  return varint(tag << 3) + varint(number);
}
std::string bytes_field(int tag, const std::string& bytes) {
  return varint((tag << 3) | 2) + varint(bytes.size()) + bytes;
}

std::string encode(const std::vector<NodeText>& nodes) {
  std::string bytes(1, '\0');  // Empty metadata.
  for (const NodeText& node : nodes) {
    std::string after;
    for (const std::uint64_t id : node.after) after += varint(id);
    std::string message = node.id > 0 ? number_field(1, node.id) : "";
    message += number_field(3, node.type);
    message += number_field(4, node.id);  // A control dependency on itself, as in PyTorch's traces.
    message += bytes_field(5, after) + number_field(7, node.microseconds);
    if (!node.inputs.empty()) message += bytes_field(8, bytes_field(1, node.inputs));
    for (const auto& [name, number] : node.numbers) {
      message += bytes_field(10, bytes_field(1, name) + number_field(9, number));
    }
    if (!node.group.empty()) {
      message += bytes_field(10, bytes_field(1, "pg_name") + bytes_field(29, node.group));
    }
    message += node.more;
    bytes += varint(message.size()) + message;
  }
  return bytes;
}

class Chakra : public WithFiles {
 protected:
  [[nodiscard]] std::string trace_of(const std::vector<std::vector<NodeText>>& ranks,
                                     const std::string& keys = "") {
    const std::string prefix = fmt::format("trace{}", traces_++);
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      write(fmt::format("{}.{}.et", prefix, rank), encode(ranks[rank]));
    }
    return job_on(4, prefix, keys);
  }

 private:
  int traces_ = 0;
};

TEST_F(Chakra, ACollectiveTakesAsLongAsAJobsAndAnAllGathersSizeIsOnePart) {
  const std::vector<NodeText> nodes{collective_node(5, 2, 100'000, {0}),
                                    {.id = 0, .microseconds = 30}};
  const scenarios::Outcome outcome = run(trace_of(std::vector(4, nodes)));
  const Time plain =
      collective_time(run("fabric: {servers: 4, gpus_per_server: 1}\njobs: [{collective: "
                          "allgather, size: 400kB, algorithm: auto}]"));
  EXPECT_EQ(outcome.results.totals.delivered, 300'000_B * 4);
  EXPECT_EQ(collective_time(outcome), plain);
  EXPECT_EQ(outcome.jobs[0].step_times[0], 30_us + plain + 2_us);
  EXPECT_EQ(digest(run(trace_of({nodes}, "replicate: true")).results), digest(outcome.results));
  EXPECT_THAT(refusal(trace_of({nodes})), HasSubstr("rank 1 is missing"));
}

TEST_F(Chakra, ComputeHidesACollectiveAndTheCpuRunsBesideTheGpu) {
  const std::vector<NodeText> nodes{
      collective_node(1, 0, 1000),
      {.id = 2, .microseconds = 100},
      {.id = 3, .microseconds = 100},
      {.id = 4, .type = 7, .microseconds = 150, .numbers = {{"is_cpu_op", 1}}}};
  const scenarios::Outcome outcome = run(trace_of({nodes, nodes}));
  EXPECT_EQ(outcome.jobs[0].step_times[0], 202_us);
  EXPECT_EQ(collective_time(outcome), 0_us);
}

TEST_F(Chakra, GroupsComeFromAFileOrAMetadataNode) {
  write("groups.json", R"({"1": [0, 2]})");
  const std::vector<NodeText> even{collective_node(1, 5, 700, {}, "1")};
  const std::vector<NodeText> odd{
      {.id = 0, .type = 1, .inputs = R"(['[{"pg_name": "2", "ranks": [1, 3]}]'])"},
      collective_node(1, 5, 50, {}, "2")};
  std::string flows;
  for (const sim::FlowRecord& flow :
       run(trace_of({even, odd, even, odd}, "groups: " + (path() / "groups.json").string()))
           .results.flows) {
    flows += fmt::format("{}>{}:{} ", flow.source, flow.destination, flow.bytes.count());
  }
  EXPECT_EQ(flows, "0>2:700 1>3:50 ");
  EXPECT_THAT(refusal(trace_of({even, odd, even, odd})),
              HasSubstr("group '1' has no known members"));
}

TEST_F(Chakra, RefusesWhatCannotRun) {
  const NodeText idle{.id = 9};
  const auto send_to = [](std::int64_t peer) {
    return NodeText{.id = 1, .type = 5, .numbers = {{"comm_dst", peer}, {"comm_size", 8}}};
  };
  const std::vector<std::pair<std::vector<std::vector<NodeText>>, std::string>> cases{
      {{{{.id = 1, .after = {2}}, {.id = 2, .after = {1}}}}, "is in a cycle of dependencies"},
      {{{{.id = 1, .after = {2}}}}, "0.et: node 1: depends on node 2, which is not in the file"},
      {{{{.id = 1, .type = 8}}}, "unknown node type 8"},
      {{{collective_node(1, 12, 8)}}, "unknown comm_type 12"},
      {{{send_to(1)}, {idle}}, "node 1: no receive matches this send"},
      {{{send_to(2)}, {idle}}, "rank 2 is missing"},
      {{{{.id = 1, .type = 6}}, {idle}}, "has no comm_src"},
      {{{collective_node(1, 0, 8)}, {idle}}, "rank 1 never joins this collective"},
      {{{collective_node(1, 0, 8)}, {collective_node(1, 0, 16)}},
       "is AllReduce of 16 B here, but AllReduce of 8 B at"}};
  for (const auto& [ranks, message] : cases) {
    EXPECT_THAT(refusal(trace_of(ranks)), HasSubstr(message));
  }
  write("gap.0.et", encode({idle}));
  write("gap.2.et", encode({idle}));
  EXPECT_THAT(refusal(job_on(4, "gap")), HasSubstr("rank 1 is missing: there is no gap.1.et"));
  expect_refusals("bad.0.et", {{"\xff\xff\xff\xff\xff\x7f", "record 1 is damaged"},
                               {encode({idle}).substr(0, 5), "record 2 is damaged"},
                               {"", "is empty"}});
}

std::string notes_of(const std::string& yaml) {
  return fmt::format("{}", fmt::join(notes(yaml), "\n"));
}

TEST_F(Chakra, OperationsTakeTheirTimeByTheJobsTeraflops) {
  const std::vector<NodeText> nodes{
      {.id = 1, .numbers = {{"num_ops", 400'000'000'000}, {"tensor_size", 8}, {"colour", 1}}}};
  const std::string yaml = trace_of({nodes, nodes}, "teraflops: 400");
  EXPECT_EQ(run(yaml).jobs[0].step_times[0], 1_ms + 2_us);
  EXPECT_THAT(notes_of(yaml),
              HasSubstr("tensor_size is not used, since memory bandwidth is not modelled: 2"));
  EXPECT_THAT(notes_of(yaml), HasSubstr("not used: 'colour'"));
  EXPECT_THAT(refusal(trace_of({nodes, nodes})), HasSubstr("give the job the key teraflops"));
}

TEST_F(Chakra, ControlDependenciesOrderAGeneratorsTrace) {
  NodeText sum = collective_node(2, 0, 100'000);
  sum.more = number_field(4, 1) + number_field(4, 77);
  const std::vector<NodeText> nodes{{.id = 1, .microseconds = 1000}, sum};
  const Time alone =
      collective_time(run(trace_of(std::vector(2, std::vector{collective_node(2, 0, 100'000)}))));
  EXPECT_EQ(run(trace_of({nodes, nodes})).jobs[0].step_times[0], 1_ms + alone + 2_us);
  EXPECT_THAT(notes_of(trace_of({nodes, nodes})), HasSubstr("not in the file, left out: 2"));
}

std::string pairs_in(const std::string& yaml) {
  std::string text;
  for (const sim::FlowRecord& flow : run(yaml).results.flows) {
    text += fmt::format("{}>{} ", flow.source, flow.destination);
  }
  return text;
}

TEST_F(Chakra, CommGroupAndInvolvedDimLimitACollective) {
  const auto in_group = [](std::int64_t group) {
    NodeText node = collective_node(1, 5, 700);
    node.numbers.emplace_back("comm_group", group);
    return std::vector{node};
  };
  write("trace0.json", R"({"1": [0, 3], "2": [1, 2]})");
  EXPECT_EQ(pairs_in(trace_of({in_group(1), in_group(2), in_group(2), in_group(1)})), "0>3 1>2 ");

  const auto along = [](const std::string& flags) {
    NodeText node = collective_node(1, 5, 700);
    node.more =
        bytes_field(10, bytes_field(1, "involved_dim") + bytes_field(28, bytes_field(1, flags)));
    return std::vector(4, std::vector{node});
  };
  EXPECT_EQ(pairs_in(trace_of(along({1, 0}), "dimensions: [2, 2]")), "0>1 2>3 ");
  EXPECT_EQ(pairs_in(trace_of(along({0, 1}), "dimensions: [2, 2]")), "0>2 1>3 ");
  EXPECT_EQ(pairs_in(trace_of(along({1, 1}))), "0>1 1>2 2>3 ");
  EXPECT_THAT(refusal(trace_of(along({1, 0}))), HasSubstr("list them in the job's key dimensions"));
}

// As PyTorch's converter writes it: each kernel depends on its launcher alone.
TEST_F(Chakra, AKernelWaitsForItsStreamAndForTheCollectiveWhoseBytesItReads) {
  const auto tensor = [](int offset) {
    return fmt::format("[[9, 5, {}, 100, 4, 'cuda:0'], 1]", offset);
  };
  const auto kernel = [&](std::uint64_t id, std::uint64_t microseconds, int offset) {
    return NodeText{.id = id,
                    .after = {0},
                    .microseconds = microseconds,
                    .numbers = {{"stream", 7}},
                    .inputs = tensor(offset)};
  };
  NodeText sum = collective_node(2, 0, 4'000'000, {0});
  const Time alone = collective_time(run(trace_of({{{.id = 0}, sum}}, "replicate: true")));
  sum.numbers.emplace_back("stream", 20);
  sum.inputs = tensor(0);
  const NodeText aside{.id = 8, .after = {0}, .microseconds = 1, .numbers = {{"stream", 9}}};
  const auto step_with_last_at = [&](int offset) {
    const std::vector<NodeText> nodes{{.id = 0, .numbers = {{"is_cpu_op", 1}}},
                                      kernel(1, 500, 0),
                                      aside,
                                      sum,
                                      kernel(3, 30, 100),
                                      kernel(4, 20, offset)};
    return run(trace_of({nodes}, "replicate: true")).jobs[0].step_times[0];
  };
  EXPECT_EQ(step_with_last_at(99), 500_us + alone + 20_us + 2_us);
  EXPECT_EQ(step_with_last_at(100), 500_us + alone + 2_us);
}

TEST_F(Chakra, RefusesTheOlderSchemas) {
  const std::string node = number_field(1, 0) + bytes_field(2, "layer") + number_field(3, 3);
  expect_refusals(
      "old.0.et",
      {{varint(node.size()) + node, "record 1 is of a Chakra schema before 0.0.4"},
       {encode({{.id = 1, .more = bytes_field(11, "")}}), "record 2 is of a Chakra schema"}});
}

}  // namespace
}  // namespace fabricsim::testing
