// Reads Chakra execution traces, which have a file for each rank. Only data dependencies count,
// because in PyTorch's traces control dependencies name missing nodes and the node itself.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/base/input_error.h"
#include "sim/base/numbers.h"
#include "traffic/programs/checks.h"
#include "traffic/traces/chakra_file.h"
#include "traffic/traces/chakra_groups.h"
#include "traffic/traces/trace.h"

namespace fabricsim::traffic {
namespace {

class ChakraReader {
 public:
  explicit ChakraReader(const TraceOptions& options) : options_{options} {
    if (!options.groups.empty()) groups_ = read_process_groups(options.groups);
    groups_.try_emplace("0");
  }

  Trace read() && {
    trace_.files = find_chakra_files(options_.path, options_.replicate);
    ranks_ = static_cast<Rank>(trace_.files.size());

    for (const std::filesystem::path& file : trace_.files) read_rank(file);
    if (!options_.groups.empty()) trace_.files.push_back(options_.groups);
    trace_.counts.details = {{"nodes", nodes_},
                             {"collectives", trace_.counts.operations - sends_},
                             {"sends", sends_},
                             {"receives", receives_},
                             {"dependencies", dependencies_}};
    if (options_.replicate) {
      trace_.program = [script = std::move(program_.scripts.front())](Rank ranks) {
        return replicated(script, ranks);
      };
      return std::move(trace_);
    }
    if (ranks_ == 1 && trace_.counts.operations > 0) {
      trace_.incomplete = fmt::format(
          "rank 1 is missing: there is only {}, and it has {} collectives; add the other ranks' "
          "files, or set replicate: true to run this one on every GPU",
          trace_.files.front().string(), trace_.counts.operations);
    }
    form_groups();
    check_program(program_, options_.path.string());
    trace_.set_program(std::move(program_));
    return std::move(trace_);
  }

 private:
  [[noreturn]] void refuse(const ChakraNode& node, std::string_view why) const {
    throw InputError{fmt::format("{}{}: {}", prefix_, node.id, why)};
  }

  void read_rank(const std::filesystem::path& file) {
    prefix_ = file.string() + ": node ";
    Script& script = program_.scripts.emplace_back(prefix_);
    group_index_by_name_.emplace_back();
    std::unordered_map<std::uint64_t, TaskId> task_of;
    std::vector<std::pair<std::uint64_t, TaskId>> needs;
    for_each_chakra_node(file, [&](const ChakraNode& node) {
      if (std::cmp_greater(++nodes_, kMaxTasks)) {
        refuse(node, fmt::format("a trace may have {} nodes", kMaxTasks));
      }
      Task task = task_for(node);
      task.origin = node.id;
      const TaskId id = script.add(task);
      if (!task_of.try_emplace(node.id, id).second) refuse(node, "another node has this id");
      for (const std::uint64_t needed : node.data_dependencies) needs.emplace_back(needed, id);
    });
    if (task_of.empty()) {
      throw InputError{file.string() + ": has no nodes; it is cut short, or no Chakra trace"};
    }
    for (const auto& [needed, task] : needs) {
      if (!task_of.contains(needed)) {
        throw InputError{fmt::format("{}: depends on node {}, which is not in the file",
                                     script.place_of(task), needed)};
      }
      script.add({.from = task_of[needed], .to = task});
    }
    dependencies_ += std::ssize(needs);
    script.seal();
  }

  Task task_for(const ChakraNode& node) {
    if (node.type == ChakraNode::kInvalid || node.type > ChakraNode::kCollective) {
      refuse(node, fmt::format("unknown node type {}; valid types: 1 metadata, 2 load, 3 store, 4 "
                               "compute, 5 send, 6 receive, 7 collective",
                               node.type));
    }
    if (node.type == ChakraNode::kMetadata) add_process_groups(node.input_values, groups_);
    // On the CPU, even a collective is only the call that launches one.
    const bool on_cpu = node.is_cpu_op.value_or(0) != 0;
    const bool only_calls = on_cpu && node.comm_size.value_or(0) == 0;
    if (node.type <= ChakraNode::kCompute || only_calls) {
      if (std::cmp_greater(node.microseconds, kDay.count() / (1_us).count())) {
        refuse(node, "lasts more than a day");
      }
      const Time duration = 1_us * static_cast<std::int64_t>(node.microseconds);
      trace_.counts.compute_ps += duration.real();
      return {.action = Compute{.duration = duration, .stream = on_cpu ? 1U : 0U}};
    }
    if (node.type == ChakraNode::kCollective) return {.action = join_for(node)};
    const std::int64_t tag = node.comm_tag.value_or(0);
    if (node.type == ChakraNode::kReceive) {
      ++receives_;
      return {.action = Receive{.from = peer(node, node.comm_src, "comm_src"), .tag = tag}};
    }
    ++sends_;
    return {.action = Send{.size = counted_size(node),
                           .to = peer(node, node.comm_dst, "comm_dst"),
                           .tag = tag}};
  }

  [[nodiscard]] Rank peer(const ChakraNode& node, std::optional<std::int64_t> rank,
                          std::string_view attribute) const {
    if (options_.replicate) {
      refuse(node, "a trace with sends or receives cannot be replicated; give every rank's file");
    }
    if (!rank) {
      refuse(
          node,
          fmt::format("has no {}, so its peer is unknown; Chakra's PyTorch converter leaves it out",
                      attribute));
    }
    if (*rank < 0 || *rank >= ranks_) {
      refuse(node, fmt::format("rank {} is missing: there are files for ranks 0 to {}", *rank,
                               ranks_ - 1));
    }
    if (*rank + 1 == std::ssize(program_.scripts)) refuse(node, "its peer is its own rank");
    return static_cast<Rank>(*rank);
  }

  Bytes counted_size(const ChakraNode& node) {
    const Bytes size{node.comm_size.value_or(-1)};
    if (size < Bytes{} || size > kLargestMessage) {
      refuse(node, "needs a comm_size: a whole number of bytes, up to 1 TiB");
    }
    trace_.counts.add_operation(size);
    return size;
  }

  CollectiveCall join_for(const ChakraNode& node) {
    using enum Collective;
    constexpr std::array kByType{allreduce, reduce,   allgather,     gather,        scatter,
                                 broadcast, alltoall, reducescatter, reducescatter, allreduce};
    constexpr std::int64_t kBarrier = 9;
    const std::int64_t type = node.comm_type.value_or(-1);
    if (type < 0 || type > kBarrier) {
      refuse(node, fmt::format("{}; valid values: 0 AllReduce, 1 Reduce, 2 AllGather, 3 Gather, 4 "
                               "Scatter, 5 Broadcast, 6 AllToAll, 7 and 8 ReduceScatter, 9 Barrier",
                               node.comm_type ? fmt::format("unknown comm_type {}", type)
                                              : "has no comm_type"));
    }
    // PyTorch's barrier is an AllReduce of one value.
    if (type == kBarrier) trace_.counts.add_operation({});
    const Bytes size = type == kBarrier ? 4_B : counted_size(node);
    const std::string name{node.pg_name.empty() ? "0" : node.pg_name};
    if (options_.replicate && !(groups_.contains(name) && groups_[name].empty())) {
      refuse(node,
             fmt::format("its group {} is not that of all ranks, so the trace cannot be replicated",
                         excerpt(name)));
    }
    const auto membership = static_cast<std::uint32_t>(group_index_by_name_.back().size());
    return {.request = {.collective = kByType[type], .size = size},
            .membership = group_index_by_name_.back().try_emplace(name, membership).first->second};
  }

  // Multiplies the sizes of a group's Gathers and AllGathers by its number of ranks. Chakra gives
  // one rank's part, but a Request holds the whole buffer.
  static void scale_gather_sizes(Script& script, std::uint32_t membership, std::int64_t members) {
    for (const TaskId task : script.collectives_of(membership)) {
      const Collective collective = script.collective_call(task).request.collective;
      const Bytes size = script.collective_call(task).request.size;
      if (collective != Collective::allgather && collective != Collective::gather) continue;
      if (size * members > kLargestMessage) {
        throw InputError{script.place_of(task) + ": gathers more than 1 TiB"};
      }
      script.resize_collective(task, size * members);
    }
  }

  static std::shared_ptr<const Program> replicated(const Script& script, Rank ranks) {
    Program program{
        .scripts = {script}, .rank_setups = std::vector<Program::RankSetup>(ranks), .groups = {}};
    for (std::uint32_t membership = 0; !script.collectives_of(membership).empty(); ++membership) {
      scale_gather_sizes(program.scripts.front(), membership, ranks);
      program.add_strided_groups("all", ranks, 1);
    }
    return std::make_shared<const Program>(std::move(program));
  }

  void form_groups() {
    for (Rank rank = 0; rank < ranks_; ++rank) {
      program_.rank_setups.push_back({.script = rank,
                                      .memberships = std::vector<Program::GroupMembership>(
                                          group_index_by_name_[rank].size())});
    }
    std::set<std::string> formed;
    for (Rank rank = 0; rank < ranks_; ++rank) {
      for (const auto& [name, membership] : group_index_by_name_[rank]) {
        const Script& script = program_.scripts[rank];
        const std::string group =
            fmt::format("{}: group {} ", script.place_of(script.collectives_of(membership).front()),
                        excerpt(name));
        const auto refuse_group = [&](const std::string& why) { throw InputError{group + why}; };
        if (!groups_.contains(name)) {
          refuse_group(
              R"(has no known members; give them in a file named by the key groups, as {"1": [0, 2]})");
        }
        std::vector<Rank>& members = groups_[name];
        if (members.empty()) {
          members.resize(ranks_);
          std::iota(members.begin(), members.end(), 0);
        }
        if (members.back() >= ranks_) {
          refuse_group(
              fmt::format("has rank {}, which is missing: there are files for ranks 0 to {}",
                          members.back(), ranks_ - 1));
        }
        if (!std::ranges::binary_search(members, rank)) {
          refuse_group(fmt::format("does not have rank {}", rank));
        }
        if (formed.insert(name).second) form_group(name, members);
      }
    }
  }

  void form_group(const std::string& name, const std::vector<Rank>& members) {
    std::vector<std::pair<Script*, std::uint32_t>> memberships;
    for (const Rank member : members) {
      std::vector<Program::GroupMembership>& own = program_.rank_setups[member].memberships;
      // A member that never calls the group is still added, so that check_program() reports it.
      const std::uint32_t membership = group_index_by_name_[member].contains(name)
                                           ? group_index_by_name_[member][name]
                                           : static_cast<std::uint32_t>(own.size());
      own.resize(std::max<std::size_t>(own.size(), membership + 1));
      own[membership] = {.group = static_cast<std::uint32_t>(program_.groups.size()),
                         .place = static_cast<Rank>(memberships.size())};
      memberships.emplace_back(&program_.scripts[member], membership);
      scale_gather_sizes(program_.scripts[member], membership, std::ssize(members));
    }
    average_all_to_all_sizes(memberships);
    const std::size_t size = members.size();
    const std::string spacing = size > 1 ? fmt::format(", {} apart", members[1] - members[0]) : "";
    program_.groups.push_back(
        {.kind = size == ranks_ ? "all" : fmt::format("{} ranks{}", size, spacing),
         .ranks = members});
  }

  // Gives each all-to-all the mean of its ranks' sizes. The trace says what each rank sends in
  // total, but not to whom.
  void average_all_to_all_sizes(std::span<const std::pair<Script*, std::uint32_t>> memberships) {
    for (std::size_t call = 0;; ++call) {
      std::vector<Request> requests;
      for (const auto& [script, membership] : memberships) {
        if (call == script->collectives_of(membership).size()) return;
        requests.push_back(
            script->collective_call(script->collectives_of(membership)[call]).request);
      }
      if (std::ranges::count(requests, Collective::alltoall, &Request::collective) <
              std::ssize(requests) ||
          std::ranges::count(requests, requests.front()) == std::ssize(requests)) {
        continue;
      }
      Bytes sum;
      for (const Request& request : requests) sum += request.size;
      for (const auto& [script, membership] : memberships) {
        script->resize_collective(script->collectives_of(membership)[call],
                                  sum / std::ssize(requests));
      }
      trace_.notes = {
          "all-to-alls whose size differs between ranks run with the mean size; the key skew makes "
          "them uneven"};
    }
  }

  const TraceOptions& options_;
  Trace trace_;
  Program program_;
  ProcessGroups groups_;
  Rank ranks_ = 0;
  std::string prefix_;
  std::vector<std::map<std::string, std::uint32_t>> group_index_by_name_;  // By rank.
  std::int64_t nodes_ = 0;
  std::int64_t sends_ = 0;
  std::int64_t receives_ = 0;
  std::int64_t dependencies_ = 0;
};

}  // namespace

Trace read_chakra(const TraceOptions& options) { return ChakraReader{options}.read(); }

}  // namespace fabricsim::traffic
