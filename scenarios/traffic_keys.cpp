// The keys of the run as a whole, of jobs, of flows and of failures.
#include <boost/algorithm/string/predicate.hpp>

#include "scenarios/keys.h"

namespace fabricsim::scenarios {
namespace {

constexpr Time kDay = 1000_ms * 86'400;
constexpr std::string_view kNetworkHelp = "A name under `networks`. Default: the main network.";

constexpr std::string_view kUsualPriority = "3";  // RoCE's, by convention.
constexpr std::string_view kPriorityHelp = "Each has queues and flow control of its own.";

Form<Bytes> message_size() { return size(1_B, 1_MiB * 1024 * 1024); }
Form<Time> within_a_day() { return duration(0_ps, kDay); }

template <class Id>
Form<Id> numbered(std::int64_t count = topology::kMaxNicLinks) {
  const Form<std::int64_t> number = integer(0, count - 1);
  return {number.description,
          [=](const Value& value) { return static_cast<Id>(number.read(value)); }};
}

Form<ServerChoice> server_choice() {
  using traffic::Placement;
  return {"packed, random, or a list of servers", [](const Value& value) {
            ServerChoice choice;
            if (value.kind == Value::Kind::list) {
              choice.listed = list_of(numbered<sim::NodeId>()).read(value);
            } else if (boost::iequals(text_of(value), "random")) {
              choice.placement = Placement::random;
            } else if (!boost::iequals(value.text, "packed")) {
              throw BadValue{"unknown value " + in_quotes(value.text) +
                             "; valid values: packed, random, or a list such as [0, 2, 5]"};
            }
            return choice;
          }};
}

Form<std::optional<std::int64_t>> count_or_all() {
  const Form<std::int64_t> count = integer(1, topology::kMaxNicLinks);
  return {"all, or " + count.description, [=](const Value& value) {
            return boost::iequals(text_of(value), "all") ? std::nullopt
                                                         : std::optional{count.read(value)};
          }};
}

}  // namespace

const KeyTable<RunSpec>& run_keys() {
  static const auto table =
      KeyTable<RunSpec>{}
          .add("seed", "1", any_seed(),
               "Fixes every random draw: hashes, placement, jitter and ties.", &RunSpec::seed)
          .add("time_limit", kUnset, duration(1_ps, kDay * 10),
               "Simulated time after which the run stops with status 3.", &RunSpec::time_limit)
          .add("series_cells", "250000", integer(1, 100'000'000),
               "Bins times ports that `/series` may hold, though it may always have two bins.",
               &RunSpec::series_cells);
  return table;
}

const KeyTable<JobSpec>& job_keys() {
  using traffic::Grouping;
  using traffic::RankOrder;
  using traffic::TrainingConfig;
  constexpr auto kTraining = &JobSpec::training;
  static const auto table =
      KeyTable<JobSpec>{}
          .add("name", kUnset, label(), "Default: `job0`, `job1` and so on.", kTraining,
               &TrainingConfig::name)
          .add("network", kUnset, label(), kNetworkHelp, &JobSpec::network)
          .add("collective", "allreduce", position_among({"allreduce"}),
               "What the ranks do after compute.")
          .add("algorithm", "ring", position_among({"ring"}), "NCCL's, with the Simple protocol.")
          .add("group", "all",
               one_of<Grouping>({{"all", Grouping::all}, {"same-rank", Grouping::same_rank}}),
               "One group of every GPU, or one group per GPU position.", kTraining,
               &TrainingConfig::grouping)
          .add("size", kRequired, message_size(), "Per group, as nccl-tests counts it.", kTraining,
               &TrainingConfig::size)
          .add("steps", "1", integer(1, 10'000'000),
               "Each is compute, the collective and a barrier.", kTraining, &TrainingConfig::steps)
          .add("start", "0us", within_a_day(), "Of the first step.", kTraining,
               &TrainingConfig::start)
          .add("compute", "0us", within_a_day(), "Before each step's collective.", kTraining,
               &TrainingConfig::compute)
          .add("jitter", "0us", within_a_day(),
               "Each rank computes longer by a uniform draw of up to this, anew each step.",
               kTraining, &TrainingConfig::jitter)
          .add("straggler.rank", "0", integer(0, topology::kMaxNicLinks - 1),
               "A GPU, counted through the job's servers in rank order.", kTraining,
               &TrainingConfig::straggler_rank)
          .add("straggler.delay", "0us", within_a_day(),
               "How much longer that GPU computes in every step.", kTraining,
               &TrainingConfig::straggler_delay)
          .add("barrier_latency", "2us", duration(2_ns, 1000_ms),
               "From the last rank's finish to the next step. The barrier sends no packets.",
               kTraining, &TrainingConfig::barrier_latency)
          .add("servers", "all", count_or_all(),
               "How many. Jobs that give a number get different servers.", &JobSpec::servers)
          .add("placement", "packed", server_choice(),
               "Which ones: the first that are free, any that are, or these.", &JobSpec::choice)
          .add("rank_order", "topology",
               one_of<RankOrder>({{"topology", RankOrder::topology},
                                  {"shuffled", RankOrder::shuffled},
                                  {"listed", RankOrder::listed}}),
               "The order of the servers in the ring: by number, random, or as in `placement`.",
               &JobSpec::rank_order)
          .add("priority", kUsualPriority, numbered<sim::Priority>(sim::kPriorities), kPriorityHelp,
               &JobSpec::priority);
  return table;
}

const KeyTable<FlowSpec>& flow_keys() {
  using traffic::Flow;
  static const auto table =
      KeyTable<FlowSpec>{}
          .add("src", kRequired, numbered<sim::NicId>(),
               "A NIC: server x `gpus_per_server` + position.", &FlowSpec::flow, &Flow::source)
          .add("dst", kRequired, numbered<sim::NicId>(), "Another NIC.", &FlowSpec::flow,
               &Flow::destination)
          .add("size", kRequired, message_size(), "Payload.", &FlowSpec::flow, &Flow::size)
          .add("start", "0us", within_a_day(), "When it is posted.", &FlowSpec::flow, &Flow::start)
          .add("network", kUnset, label(), kNetworkHelp, &FlowSpec::network)
          .add("priority", kUsualPriority, numbered<sim::Priority>(sim::kPriorities), kPriorityHelp,
               &FlowSpec::flow, &Flow::priority);
  return table;
}

const KeyTable<FailureSpec>& failure_keys() {
  const Form<std::int64_t> number = numbered<std::int64_t>();
  const Form<std::string> name{"a name", text_of};
  const Form<std::vector<std::string>> ends{
      "two names, such as [leaf0, spine1]", [=](const Value& value) {
        if (value.kind != Value::Kind::list || value.children.size() != 2) {
          throw BadValue{"expected the names of its two ends, such as [leaf0, spine1]"};
        }
        return list_of(name).read(value);
      }};
  static const auto table =
      KeyTable<FailureSpec>{}
          .add("at", kRequired, within_a_day(), "At 0us, routes avoid it from the start.",
               &FailureSpec::at)
          .add("repair_at", kUnset, within_a_day(), "Default: never.", &FailureSpec::repair_at)
          .add("leaf", kUnset, number, "Target: a leaf, counted within its plane.",
               &FailureSpec::leaf)
          .add("spine", kUnset, number, "Target: a spine, likewise.", &FailureSpec::spine)
          .add("switch", kUnset, name, "Target: any switch, as `topo` names it.",
               &FailureSpec::switch_name)
          .add("link", kUnset, ends,
               "Target: a cable between two switches, or a server and a leaf.", &FailureSpec::link)
          .add("cage", kUnset, number, "Target: this NIC's links in all planes.",
               &FailureSpec::cage)
          .add("stuck_nic", kUnset, number,
               "Target: this NIC sends PAUSE without end, or returns no credits.",
               &FailureSpec::stuck_nic)
          .add("plane", kUnset, number, "Of the target. Default: 0, but all for `stuck_nic`.",
               &FailureSpec::plane)
          .add("cable", kUnset, number,
               "With `link`, which of several between its ends. Default: 0.", &FailureSpec::cable)
          .add("rate", kUnset, rate(), "The target's links stay up, at this lower rate.",
               &FailureSpec::rate)
          .add("loss", kUnset, real(0, 1),
               "The target's links stay up, and lose this share of packets.", &FailureSpec::loss)
          .add("network", kUnset, label(), kNetworkHelp, &FailureSpec::network);
  return table;
}

}  // namespace fabricsim::scenarios
