// Reads Chakra execution traces, which have a file for each rank.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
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
#include <utility>
#include <vector>

#include "sim/base/input_error.h"
#include "sim/base/numbers.h"
#include "traffic/programs/checks.h"
#include "traffic/traces/chakra_file.h"
#include "traffic/traces/chakra_groups.h"
#include "traffic/traces/chakra_omissions.h"
#include "traffic/traces/chakra_order.h"
#include "traffic/traces/trace.h"

namespace fabricsim::traffic {
namespace {

class ChakraReader {
 public:
  explicit ChakraReader(const TraceOptions& options)
      : options_{options}, groups_file_{options.groups} {
    if (!groups_file_.empty()) groups_ = read_process_groups(groups_file_);
    groups_.try_emplace("0");
  }

  Trace read() && {
    trace_.files = find_chakra_files(options_.path, options_.replicate);
    ranks_ = static_cast<Rank>(trace_.files.size());

    for (const std::filesystem::path& file : trace_.files) read_rank(file);
    look_for_groups_file();
    if (!groups_file_.empty()) trace_.files.push_back(groups_file_);
    trace_.counts.details = {{"nodes", nodes_},
                             {"collectives", trace_.counts.operations - sends_},
                             {"sends", sends_},
                             {"receives", receives_},
                             {"dependencies", dependencies_}};
    if (options_.replicate) {
      trace_.program = [script = std::move(program_.scripts.front())](Rank ranks) {
        return replicated(script, ranks);
      };
      trace_.notes = omissions_.notes();
      return std::move(trace_);
    }
    if (ranks_ == 1 && trace_.counts.operations > 0) {
      trace_.incomplete = fmt::format(
          "rank 1 is missing: there is only {}, and it has {} collectives; add the other ranks' "
          "files, or set replicate: true to run this one on every GPU",
          trace_.files.front().string(), trace_.counts.operations);
    }
    form_groups();
    trace_.notes = omissions_.notes();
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
    ChakraOrder order;
    for_each_chakra_node(file, [&](const ChakraNode& node) {
      if (std::cmp_greater(++nodes_, kMaxTasks)) {
        refuse(node, fmt::format("a trace may have {} nodes", kMaxTasks));
      }
      Task task = task_for(node);
      task.origin = node.id;
      script.add(task);
      omissions_.look_at(node);
      if (!order.add(node, task)) refuse(node, "another node has this id");
    });
    if (order.empty()) {
      throw InputError{file.string() + ": has no nodes; it is cut short, or no Chakra trace"};
    }
    order.write_to(script, omissions_);
    dependencies_ += order.stated_dependencies();
    script.seal();
  }

  // Reads the generator's own file of groups, if some group's members are still unknown.
  void look_for_groups_file() {
    const auto has_unknown_group = [&](const auto& indices) {
      return std::ranges::any_of(indices,
                                 [&](const auto& entry) { return !groups_.contains(entry.first); });
    };
    if (!groups_file_.empty() || std::ranges::none_of(group_index_by_name_, has_unknown_group)) {
      return;
    }
    groups_file_ = groups_file_beside(trace_.files.front());
    if (groups_file_.empty()) return;
    for (auto& [name, ranks] : read_process_groups(groups_file_)) groups_[name] = std::move(ranks);
  }

  Time duration_of(const ChakraNode& node) {
    double picoseconds = static_cast<double>(node.microseconds) * (1_us).real();
    if (node.microseconds == 0 && node.num_ops.value_or(0) != 0) {
      if (node.num_ops < 0) refuse(node, "its num_ops is negative");
      if (!options_.teraflops) {
        refuse(node,
               "gives its operations (num_ops) and no duration; give the job the key teraflops, "
               "which is what one GPU achieves, such as teraflops: 400");
      }
      // One teraflop is one operation in a picosecond.
      picoseconds = static_cast<double>(node.num_ops.value_or(0)) / *options_.teraflops;
      trace_.uses_teraflops = true;
    }
    if (picoseconds > kDay.real()) refuse(node, "lasts more than a day");
    if (node.microseconds > 0) return 1_us * static_cast<std::int64_t>(node.microseconds);
    return Time{std::llround(picoseconds)};
  }

  // The CPU is stream 1. Kernels that name no stream share stream 0.
  std::uint32_t stream_of(const ChakraNode& node) {
    if (node.is_on_cpu()) return 1;
    const std::optional<std::int64_t> stream = node.gpu_stream();
    return stream ? streams_.try_emplace(*stream, streams_.size() + 2).first->second : 0;
  }

  Task task_for(const ChakraNode& node) {
    if (node.type == ChakraNode::kInvalid || node.type > ChakraNode::kCollective) {
      refuse(node, fmt::format("unknown node type {}; valid types: 1 metadata, 2 load, 3 store, 4 "
                               "compute, 5 send, 6 receive, 7 collective",
                               node.type));
    }
    if (node.type == ChakraNode::kMetadata) add_process_groups(node.input_values, groups_);
    // On the CPU, even a collective is only the call that launches one.
    const bool only_calls = node.is_on_cpu() && node.comm_size.value_or(0) == 0;
    if (node.type <= ChakraNode::kCompute || only_calls) {
      const Time duration = duration_of(node);
      trace_.counts.compute_ps += duration.real();
      return {.action = Compute{.duration = duration, .stream = stream_of(node)}};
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

  // Returns the name of a collective's group. One that involved_dim defines is named here.
  std::string group_of(const ChakraNode& node) {
    if (!node.pg_name.empty()) return node.pg_name;
    const std::vector<bool>& is_involved = node.involved_dim;
    if (std::ranges::count(is_involved, false) == 0) {
      const auto is_smaller = [&](const auto& group) {
        return !group.second.empty() && group.second.size() != ranks_;
      };
      if (std::ranges::any_of(groups_, is_smaller)) omissions_.count(Omission::unnamed_group);
      return "0";
    }
    const std::vector<std::int64_t>& sizes = options_.dimensions;
    double product = 1;
    for (const std::int64_t size : sizes) product *= static_cast<double>(size);
    if (options_.replicate) {
      refuse(node, "its involved_dim leaves out some ranks, so the trace cannot be replicated");
    }
    if (sizes.empty() || sizes.size() > is_involved.size() || product != ranks_) {
      refuse(
          node,
          fmt::format(
              "its involved_dim limits it to some of {} dimensions, whose sizes the trace does not "
              "give; list them in the job's key dimensions, as in ASTRA-sim's npus_count, with a "
              "product of {}",
              is_involved.size(), ranks_));
    }
    trace_.uses_dimensions = true;
    std::vector<Rank> ranks = ranks_along(sizes, is_involved, program_.scripts.size() - 1);
    std::string name = fmt::format("of rank {} along ", ranks.front());
    for (std::size_t each = 0; each < sizes.size(); ++each) name += is_involved[each] ? '1' : '0';
    groups_.try_emplace(name, std::move(ranks));
    return name;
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
    const std::string name = group_of(node);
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
      omissions_.count(Omission::uneven_all_to_all);
    }
  }

  const TraceOptions& options_;
  std::filesystem::path groups_file_;
  ChakraOmissions omissions_;
  std::map<std::int64_t, std::uint32_t> streams_;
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
