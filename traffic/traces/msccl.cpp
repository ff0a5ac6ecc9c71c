// Reads MSCCL's XML, which defines a collective algorithm by each GPU's thread blocks and their
// steps.
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "sim/base/numbers.h"
#include "traffic/programs/checks.h"
#include "traffic/traces/trace.h"

namespace fabricsim::traffic {
namespace {

constexpr std::int64_t kMostChunks = 1 << 24;
constexpr std::int64_t kLargestId = 1 << 16;

class MscclReader {
 public:
  MscclReader(const TextFile& file, Bytes size) : file_{file}, size_{size} {
    for (std::size_t at = file.text.find('\n'); at != std::string::npos;
         at = file.text.find('\n', at + 1)) {
      line_ends_.push_back(at);
    }
  }

  Trace read() && {
    pugi::xml_document document;
    const pugi::xml_parse_result result = document.load_buffer(
        file_.text.data(), file_.text.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!result) {
      place_at(result.offset)
          .refuse(fmt::format("is not well-formed XML: {}", result.description()));
    }
    read_algorithm(children_named(document, "algo").front());
    link_blocks();
    if (chunks_sent_ == 0) file_.whole().refuse("no step sends anything");

    trace_.counts.details = {{"thread blocks", std::ssize(algorithm_.blocks)},
                             {"steps", steps_},
                             {"chunks sent", chunks_sent_},
                             {"dependencies", dependencies_}};
    trace_.set_program(single_collective(
        {.collective = algorithm_.collective.value_or(Collective::sendrecv), .size = size_},
        algorithm_.ranks, 1));
    trace_.custom = std::make_shared<const CustomAlgorithm>(std::move(algorithm_));
    return std::move(trace_);
  }

 private:
  // The thread block that sends or receives on a connection, and the steps in which it does.
  struct ConnectionEnd {
    std::uint32_t block = 0;
    std::vector<pugi::xml_node> steps{};
  };
  using ConnectionKey = std::tuple<Rank, Rank, std::int64_t>;  // Sender, receiver, channel.

  [[nodiscard]] FileLocation place_at(std::ptrdiff_t offset) const {
    const auto before =
        std::ranges::lower_bound(line_ends_, static_cast<std::size_t>(offset)) - line_ends_.begin();
    return {.file = file_.name, .line = static_cast<std::size_t>(before + 1)};
  }
  [[nodiscard]] FileLocation place_of(pugi::xml_node node) const {
    return place_at(std::max<std::ptrdiff_t>(0, node.offset_debug()));
  }

  // Returns the child elements of `parent`, and refuses any that is not called `name`.
  [[nodiscard]] std::vector<pugi::xml_node> children_named(pugi::xml_node parent,
                                                           std::string_view name) const {
    std::vector<pugi::xml_node> children;
    for (const pugi::xml_node child : parent.children()) {
      if (child.type() != pugi::node_element) continue;
      if (child.name() != name) {
        place_of(child).refuse(
            fmt::format("unknown element {}; expected <{}>", excerpt(child.name()), name));
      }
      children.push_back(child);
    }
    return children;
  }

  [[nodiscard]] std::int64_t number(pugi::xml_node node, const char* name, std::int64_t least,
                                    std::int64_t most) const {
    if (node.attribute(name).empty()) {
      place_of(node).refuse(fmt::format("<{}> needs the attribute {}", node.name(), name));
    }
    return parse_count(trimmed(node.attribute(name).value()), name, least, most, place_of(node));
  }

  void read_algorithm(pugi::xml_node algo) {
    if (!algo.next_sibling("algo").empty()) {
      place_of(algo.next_sibling("algo")).refuse("a file holds one <algo>");
    }
    algorithm_.ranks = static_cast<Rank>(number(algo, "ngpus", 1, kMaxRanks));
    algorithm_.chunks = number(algo, "nchunksperloop", 1, kMostChunks);
    read_names(algo);
    note_size(algo);
    std::map<std::int64_t, pugi::xml_node> gpus;
    for (const pugi::xml_node gpu : children_named(algo, "gpu")) {
      if (!gpus.try_emplace(number(gpu, "id", 0, algorithm_.ranks - 1), gpu).second) {
        place_of(gpu).refuse("another <gpu> has this id");
      }
    }
    for (Rank rank = 0; rank < algorithm_.ranks; ++rank) {
      if (!gpus.contains(rank)) {
        place_of(algo).refuse(fmt::format(
            "rank {} is missing: ngpus is {}, and no <gpu> has that id", rank, algorithm_.ranks));
      }
      read_gpu(rank, gpus[rank]);
    }
  }

  void read_names(pugi::xml_node algo) {
    std::string collective = lower_case(algo.attribute("coll").value());
    std::erase(collective, '_');
    const auto known = std::ranges::find(kPublicCollectiveNames, collective, lower_case);
    if (known != kPublicCollectiveNames.end()) {
      algorithm_.collective = static_cast<Collective>(known - kPublicCollectiveNames.begin());
    }
    if (!algorithm_.collective && collective != "custom") {
      place_of(algo).refuse(
          fmt::format("unknown coll {}; valid values: allreduce, allgather, reduce_scatter, "
                      "alltoall, broadcast, reduce, gather, scatter, sendrecv, custom",
                      excerpt(collective)));
    }
    const std::string protocol = lower_case(algo.attribute("proto").value());
    const auto* const found = std::ranges::find(kProtocolNames, protocol, lower_case);
    if (found == kProtocolNames.end()) {
      place_of(algo).refuse(
          fmt::format("unknown proto {}; valid values: Simple, LL, LL128", excerpt(protocol)));
    }
    algorithm_.protocol = static_cast<Protocol>(found - kProtocolNames.begin());
  }

  void note_size(pugi::xml_node algo) {
    chunk_ = Bytes{divide_up(size_.count(), algorithm_.chunks)};
    if (chunk_ * algorithm_.chunks != size_) {
      trace_.notes.push_back(
          fmt::format("size is no multiple of its {} chunks, so each is rounded up to {} B",
                      algorithm_.chunks, chunk_.count()));
    }
    const std::int64_t most = algo.attribute("maxBytes").as_llong();
    if (size_.count() < algo.attribute("minBytes").as_llong() ||
        (most > 0 && size_.count() > most)) {
      trace_.notes.emplace_back(
          "size is outside its minBytes and maxBytes, so MSCCL would not pick this algorithm");
    }
  }

  // Reads one GPU's thread blocks. Each step also becomes two tasks of `as_program_`, its receive
  // and its send, so that check_program() can find mismatches and deadlocks.
  void read_gpu(Rank rank, pugi::xml_node gpu) {
    struct ThreadBlock {
      std::uint32_t block;
      TaskId first_task;
      std::vector<pugi::xml_node> steps;
    };
    const std::vector<pugi::xml_node> blocks = children_named(gpu, "tb");
    std::map<std::int64_t, ThreadBlock> known;
    TaskId tasks = 0;
    for (const pugi::xml_node block : blocks) {
      const ThreadBlock entry{
          .block = static_cast<std::uint32_t>(algorithm_.blocks.size() + known.size()),
          .first_task = tasks,
          .steps = children_named(block, "step")};
      tasks += 2 * static_cast<TaskId>(entry.steps.size());
      if (!known.try_emplace(number(block, "id", 0, kLargestId), entry).second) {
        place_of(block).refuse("another <tb> of this GPU has this id");
      }
    }
    Script& script = as_program_.scripts.emplace_back(file_.name + ":");
    as_program_.rank_setups.push_back({.script = rank});
    for (const pugi::xml_node block : blocks) {
      std::vector<CustomAlgorithm::Instruction> instructions;
      for (const pugi::xml_node step : children_named(block, "step")) {
        if (number(step, "s", 0, kMostChunks) != std::ssize(instructions)) {
          place_of(step).refuse(
              fmt::format("s must be {}: steps count from 0, in order", instructions.size()));
        }
        const auto task = static_cast<TaskId>(script.tasks().size());
        if (!instructions.empty()) script.add({.from = task - 1, .to = task});
        CustomAlgorithm::Instruction& instruction =
            instructions.emplace_back(read_step(rank, block, step, script));
        const std::int64_t awaited = number(step, "depid", -1, kLargestId);
        if (awaited == -1) continue;
        if (!known.contains(awaited)) {
          place_of(step).refuse(fmt::format("depid is {}, and this GPU has no such <tb>", awaited));
        }
        const ThreadBlock& other = known[awaited];
        instruction.awaited_block = other.block;
        instruction.awaited_count = number(step, "deps", 0, std::ssize(other.steps) - 1) + 1;
        script.add(
            {.from = other.first_task + static_cast<TaskId>((2 * instruction.awaited_count) - 1),
             .to = task});
        ++dependencies_;
      }
      algorithm_.blocks.push_back(
          {.rank = rank, .receiver = {}, .instructions = std::move(instructions)});
    }
    script.seal();
  }

  CustomAlgorithm::Instruction read_step(Rank rank, pugi::xml_node block, pugi::xml_node step,
                                         Script& script) {
    const std::string type = lower_case(step.attribute("type").value());
    if (!is_among(type, "s r rrc rcs rrs rrcs cpy re ra nop")) {
      place_of(step).refuse(fmt::format(
          "unknown operation {}; valid types: s, r, rrc, rcs, rrs, rrcs, cpy, re, ra, nop",
          excerpt(type)));
    }
    const CustomAlgorithm::Instruction instruction{
        .receives = is_among(type, "r rrc rcs rrs rrcs"),
        .sends = type.ends_with('s'),
        .chunks = type == "nop" ? 0 : number(step, "cnt", 0, algorithm_.chunks)};
    const std::int64_t channel = number(block, "chan", 0, kLargestId);
    const auto peer = [&](const char* name) {
      const auto other = static_cast<Rank>(number(block, name, 0, algorithm_.ranks - 1));
      if (other == rank) place_of(block).refuse(fmt::format("{} names the GPU itself", name));
      return other;
    };
    const auto add_to = [&](std::map<ConnectionKey, ConnectionEnd>& ends,
                            const ConnectionKey& connection) {
      const auto id = static_cast<std::uint32_t>(algorithm_.blocks.size());
      ConnectionEnd& end = ends.try_emplace(connection, ConnectionEnd{.block = id}).first->second;
      if (end.block != id) {
        place_of(block).refuse("another <tb> of this GPU has the same peer on the same channel");
      }
      end.steps.push_back(step);
    };
    Task receive{.action = Compute{}, .origin = place_of(step).line};
    Task send = receive;
    if (instruction.receives) {
      add_to(receivers_, {peer("recv"), rank, channel});
      receive.action = Receive{.from = peer("recv"), .tag = channel};
    }
    if (instruction.sends) {
      add_to(senders_, {rank, peer("send"), channel});
      send.action = Send{.size = {}, .to = peer("send"), .tag = channel};
      trace_.counts.add_operation(chunk_ * instruction.chunks);
      chunks_sent_ += instruction.chunks;
    }
    const TaskId first = script.add(receive);
    script.add({.from = first, .to = script.add(send)});
    ++steps_;
    return instruction;
  }

  void link_blocks() {
    check_program(as_program_, file_.name);
    for (const auto& [connection, sender] : senders_) {
      const ConnectionEnd& receiver = receivers_.at(connection);
      algorithm_.blocks[sender.block].receiver = receiver.block;
      for (std::size_t i = 0; i < sender.steps.size(); ++i) {
        if (number(sender.steps[i], "cnt", 0, kMostChunks) ==
            number(receiver.steps[i], "cnt", 0, kMostChunks)) {
          continue;
        }
        place_of(sender.steps[i])
            .refuse(
                fmt::format("its cnt differs from that of the step on line {}, which receives it",
                            place_of(receiver.steps[i]).line));
      }
    }
  }

  const TextFile& file_;
  Bytes size_;
  Bytes chunk_;
  std::vector<std::size_t> line_ends_;
  Trace trace_;
  CustomAlgorithm algorithm_;
  Program as_program_;  // Used only for checking. Its message tags are MSCCL's channels.
  std::map<ConnectionKey, ConnectionEnd> senders_;
  std::map<ConnectionKey, ConnectionEnd> receivers_;
  std::int64_t steps_ = 0;
  std::int64_t chunks_sent_ = 0;
  std::int64_t dependencies_ = 0;
};

}  // namespace

Trace read_msccl(const TraceOptions& options) {
  const TextFile file = load_text(options.path);
  return MscclReader{file, options.size}.read();
}

}  // namespace fabricsim::traffic
