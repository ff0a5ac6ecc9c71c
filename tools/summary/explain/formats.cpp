#include "tools/summary/explain/formats.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "sim/base/format.h"
#include "tools/summary/json_values.h"
#include "tools/terminal/shell_words.h"
#include "tools/terminal/text_table.h"

namespace fabricsim::tools {
namespace {

using nlohmann::ordered_json;

constexpr std::size_t kRowsShown = 8;

std::string and_more(std::size_t shown, std::size_t all, std::string_view noun) {
  if (shown >= all) return "";
  return fmt::format("  and {} more {}\n", all - shown, noun);
}

std::string times_text(const Explanation& explanation, const Scope& scope) {
  if (explanation.jobs.empty()) return "";
  Rows rows{{"job", "steps", "actual", "ideal", "lost",
             fmt::format("lost over {} steps", scope.training_steps)}};
  for (const JobTimes& job : explanation.jobs) {
    rows.push_back({job.job, std::to_string(job.steps), readable(job.actual), readable(job.ideal),
                    readable(job.actual - job.ideal)});
    if (job.lost_gpu_hours) {
      rows.back().push_back(fmt::format("{:.{}f} GPU-hours on {} GPUs", *job.lost_gpu_hours,
                                        *job.lost_gpu_hours < 100 ? 2 : 0, job.gpus));
    }
  }
  if (std::ranges::none_of(explanation.jobs,
                           [](auto& job) { return job.lost_gpu_hours.has_value(); })) {
    rows.front().pop_back();
  }
  if (!explanation.recorded) {
    for (std::vector<std::string>& row : rows) row.resize(3);
  }
  return "\nTime\n" + text_table(rows, "  ");
}

std::string causes_text(const Explanation& explanation) {
  if (explanation.causes.empty()) return "";
  const Time lost = explanation.actual - explanation.ideal;
  std::string text = "\nCauses\n";
  for (const Cause& cause : explanation.causes) {
    text += fmt::format(
        "  {}: {}, {} of the lost time\n    {}.\n", cause.kind, readable(cause.lost),
        whole_percent(cause.lost == lost ? 1 : cause.lost.real() / lost.real()), cause.evidence);
    if (!cause.elsewhere.empty()) {
      text += fmt::format("    That place cost {}. Next: {}.\n", readable(cause.lost_there),
                          fmt::join(cause.elsewhere, "; "));
    }
    if (explanation.trials) continue;
    const char* word = "Try";
    for (const Suggestion& suggestion : cause.suggestions) {
      if (suggestion.needs_trial) continue;
      text += fmt::format("    {}: {}\n      {}\n", std::exchange(word, "Or"), suggestion.what,
                          explanation.command_for(suggestion));
    }
  }
  const bool has_suggestions = std::ranges::any_of(
      explanation.causes, [](const Cause& cause) { return !cause.suggestions.empty(); });
  if (!has_suggestions || explanation.trials) return text;
  return text + fmt::format(
                    "  No suggestion has been run yet. This runs them all, and ranks them:\n      "
                    "fabricsim explain {} --try\n",
                    shell_word(explanation.file));
}

std::string outcome_text(const Trial& trial) {
  if (!trial.after) return "the traffic does not finish";
  if (!trial.finished_before) {
    return fmt::format("the traffic finishes, and {} takes {}", trial.job, readable(*trial.after));
  }
  const std::string change = trial.gain() < 0 ? fmt::format("{:.1f}% slower", -100 * trial.gain())
                                              : fmt::format("saves {:.1f}%", 100 * trial.gain());
  return fmt::format("{}: {} takes {} in place of {}", change, trial.job, readable(*trial.after),
                     readable(trial.before));
}

std::string trials_text(const Explanation& explanation) {
  if (!explanation.trials) return "";
  if (explanation.trials->empty()) return "\nThere was no suggestion to try.\n";
  std::string text;
  std::optional<bool> helps;
  for (const Trial& trial : *explanation.trials) {
    if (std::exchange(helps, trial.helps()) != trial.helps()) {
      text +=
          trial.helps() ? "\nWhat helps, as measured with one seed\n" : "\nWhat does not help\n";
    }
    text +=
        fmt::format("  {} ({})\n    {}\n", trial.suggestion.what, trial.kind, outcome_text(trial));
    if (trial.helps()) text += fmt::format("      {}\n", explanation.command_for(trial.suggestion));
  }
  return text;
}

std::string path_text(const Explanation& explanation, std::size_t most) {
  std::vector<PathLeg> legs = explanation.critical_path;
  if (legs.empty()) return "";
  std::string text = fmt::format("\nCritical path of {}, step {}: {}", explanation.shown_job,
                                 explanation.shown_step, counted(std::ssize(legs), "leg"));
  if (legs.size() > most) {
    text += fmt::format("; these {} {}", most,
                        explanation.causes.empty() ? "took longest" : "lost most");
    std::ranges::stable_sort(legs, std::greater{}, [](const PathLeg& leg) {
      return std::pair{leg.lost, leg.finish - leg.start};
    });
    legs.resize(most);
    std::ranges::sort(legs, {}, &PathLeg::start);
  }
  Rows rows{{"start", "what", "GPUs", "took", "lost", "mostly to"}};
  for (const PathLeg& leg : legs) {
    rows.push_back({readable(leg.start), leg.bytes > Bytes{} ? readable(leg.bytes) : leg.what,
                    leg.source == leg.destination
                        ? std::to_string(leg.source)
                        : fmt::format("{} -> {}", leg.source, leg.destination),
                    readable(leg.finish - leg.start), readable(leg.lost),
                    leg.cause + (leg.where.empty() ? "" : " at " + leg.where)});
  }
  return text + "\n" + text_table(rows, "  ");
}

// Adds a row for the node, and then its subtrees: first those that spread further, and among equals
// the one held longest.
void add_branch(const std::vector<PauseNode>& tree, std::size_t id, std::size_t most, Rows& rows) {
  const PauseNode& node = tree[id];
  const std::string indent(2 * static_cast<std::size_t>(node.depth), ' ');
  rows.push_back(
      {indent + node.name,
       node.parent ? fmt::format("held for {} from {}", readable(node.held), readable(node.first))
                   : "congested at " + readable(node.first)});
  std::vector<std::size_t> children;
  for (std::size_t other = id + 1; other < tree.size() && tree[other].parent; ++other) {
    if (tree[other].parent == id) children.push_back(other);
  }
  const auto weight = [&](std::size_t child) {
    return std::pair{std::ranges::count(tree, child, &PauseNode::parent) > 0, tree[child].held};
  };
  std::ranges::stable_sort(children, std::greater{}, weight);
  for (std::size_t place = 0; place < std::min(most, children.size()); ++place) {
    add_branch(tree, children[place], most, rows);
  }
  if (children.size() > most) {
    rows.push_back({fmt::format("{}  and {} more", indent, children.size() - most)});
  }
}

std::string pauses_text(const Explanation& explanation, std::size_t most) {
  const std::vector<PauseNode>& tree = explanation.pause_tree;
  if (tree.empty()) return "";
  Rows rows;
  std::size_t roots = 0;
  for (std::size_t id = 0; id < tree.size(); ++id) {
    if (!tree[id].parent && roots++ < most / 4) add_branch(tree, id, most / 2, rows);
  }
  std::string text =
      fmt::format("\nPause tree: {} held {}, up to {} away\n{}{}",
                  counted(static_cast<std::int64_t>(roots), "congested port"),
                  counted(static_cast<std::int64_t>(tree.size() - roots), "other"),
                  counted(std::ranges::max_element(tree, {}, &PauseNode::depth)->depth, "hop"),
                  text_table(rows, "  "), and_more(most / 4, roots, "that congested later"));
  if (explanation.victims.empty()) return text;
  rows.clear();
  for (const Victim& victim : explanation.victims) {
    if (rows.size() == most) break;
    rows.push_back({victim.job, fmt::format("NIC {} -> {}", victim.source, victim.destination),
                    "held at " + tree[victim.held_at].name});
  }
  return text + fmt::format("It stalled {} that never crossed the congested port\n{}{}",
                            counted(explanation.victim_count, "flow"), text_table(rows, "  "),
                            and_more(rows.size(), explanation.victim_count, "flows"));
}

std::string link_use_text(const std::vector<LinkUse>& uses) {
  if (uses.empty()) return "";
  Rows rows{{"", "mean"}};
  for (const LinkUse::Peak& peak : uses.front().peaks) rows[0].push_back(readable(peak.window));
  for (const LinkUse& use : uses) {
    rows.push_back({use.links, whole_percent(use.mean)});
    for (const LinkUse::Peak& peak : use.peaks) {
      rows.back().push_back(whole_percent(peak.all_links) +
                            (peak.one_link ? " (" + whole_percent(*peak.one_link) + ")" : ""));
    }
  }
  return "\nUtilisation over the run, and at the peak by window: all links (the busiest link)\n" +
         text_table(rows, "  ");
}

template <class Item>
ordered_json array_of(const std::vector<Item>& items, const auto& json_of) {
  ordered_json array = ordered_json::array();
  for (const Item& item : items) array.push_back(json_of(item));
  return array;
}

ordered_json suggestion_json(const Explanation& explanation, const Suggestion& suggestion) {
  return {{"what", suggestion.what},
          {"set", suggestion.sets},
          {"options", suggestion.options()},
          {"command", explanation.command_for(suggestion)}};
}

ordered_json trial_json(const Explanation& explanation, const Trial& trial) {
  ordered_json json = suggestion_json(explanation, trial.suggestion);
  json.update(
      {{"kind", trial.kind},
       {"job", trial.job},
       {"before_ps", trial.finished_before ? ordered_json(trial.before.count()) : ordered_json{}},
       {"after_ps", trial.after ? ordered_json(trial.after->count()) : ordered_json{}},
       {"gain", trial.gain()},
       {"helps", trial.helps()}});
  return json;
}

ordered_json cause_json(const Explanation& explanation, const Cause& cause) {
  ordered_json suggestions = ordered_json::array();
  for (const Suggestion& each : cause.suggestions) {
    if (!each.needs_trial) suggestions.push_back(suggestion_json(explanation, each));
  }
  return {{"kind", cause.kind},
          {"where", cause.where},
          {"lost_ps", cause.lost.count()},
          {"lost_there_ps", cause.lost_there.count()},
          {"elsewhere", cause.elsewhere},
          {"job", cause.job},
          {"evidence", cause.evidence},
          {"suggestions", suggestions}};
}

ordered_json detail_json(const Explanation& explanation) {
  return {{"job", explanation.shown_job},
          {"step", explanation.shown_step},
          {"critical_path", array_of(explanation.critical_path,
                                     [](const PathLeg& leg) {
                                       return ordered_json{{"what", leg.what},
                                                           {"src", leg.source},
                                                           {"dst", leg.destination},
                                                           {"bytes", leg.bytes.count()},
                                                           {"start_ps", leg.start.count()},
                                                           {"finish_ps", leg.finish.count()},
                                                           {"lost_ps", leg.lost.count()},
                                                           {"cause", leg.cause},
                                                           {"where", leg.where}};
                                     })},
          {"pause_tree", array_of(explanation.pause_tree,
                                  [](const PauseNode& node) {
                                    return ordered_json{{"port", node.port},
                                                        {"name", node.name},
                                                        {"parent", or_null(node.parent)},
                                                        {"depth", node.depth},
                                                        {"first_ps", node.first.count()},
                                                        {"held_ps", node.held.count()}};
                                  })},
          {"victim_count", explanation.victim_count},
          {"victims", array_of(explanation.victims, [](const Victim& victim) {
             return ordered_json{{"job", victim.job},
                                 {"src", victim.source},
                                 {"dst", victim.destination},
                                 {"held_at", victim.held_at}};
           })}};
}

ordered_json link_use_json(const LinkUse& use) {
  return {{"links", use.links},
          {"mean", use.mean},
          {"peaks", array_of(use.peaks, [](const LinkUse::Peak& peak) {
             return ordered_json{{"window_ps", peak.window.count()},
                                 {"all_links", peak.all_links},
                                 {"one_link", or_null(peak.one_link)}};
           })}};
}

}  // namespace

std::string explanation_text(const Explanation& explanation, const Scope& scope, bool in_full) {
  const std::size_t most = in_full ? std::numeric_limits<std::size_t>::max() : kRowsShown;
  std::string text = explanation.headline + "\n";
  for (const std::string& note : explanation.notes) text += note + "\n";
  return text + times_text(explanation, scope) + causes_text(explanation) +
         trials_text(explanation) + path_text(explanation, most) + pauses_text(explanation, most) +
         link_use_text(explanation.utilisation);
}

ordered_json explanation_json(const Explanation& explanation, const Scope& scope) {
  // A figure that the file does not record is null, so that no script mistakes it for a healthy
  // run.
  const auto if_recorded = [&](const ordered_json& value) {
    return explanation.recorded ? value : ordered_json{};
  };
  return {
      {"headline", explanation.headline},
      {"mode", explanation.is_sampled ? "sampled" : "exact"},
      {"notes", explanation.notes},
      {"completed", explanation.completed},
      {"actual_ps", explanation.actual.count()},
      {"ideal_ps", if_recorded(explanation.ideal.count())},
      {"lost_ps", if_recorded((explanation.actual - explanation.ideal).count())},
      {"causes",
       if_recorded(array_of(explanation.causes,
                            [&](const Cause& cause) { return cause_json(explanation, cause); }))},
      {"trials", explanation.trials
                     ? array_of(*explanation.trials,
                                [&](const Trial& trial) { return trial_json(explanation, trial); })
                     : ordered_json{}},
      {"training_steps", scope.training_steps},
      {"jobs", array_of(explanation.jobs,
                        [&](const JobTimes& job) {
                          return ordered_json{{"name", job.job},
                                              {"steps", job.steps},
                                              {"gpus", job.gpus},
                                              {"actual_ps", job.actual.count()},
                                              {"ideal_ps", if_recorded(job.ideal.count())},
                                              {"lost_gpu_hours", or_null(job.lost_gpu_hours)}};
                        })},
      {"detail", explanation.shown_job.empty() ? ordered_json{} : detail_json(explanation)},
      {"utilisation", array_of(explanation.utilisation, link_use_json)}};
}

}  // namespace fabricsim::tools
