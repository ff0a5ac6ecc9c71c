// Reads the output of ibnetdiscover: for each node a line, then a line for each cabled port.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "topology/readers/formats.h"
#include "topology/readers/values.h"

namespace fabricsim::topology::readers {
namespace {

struct IbNode {
  std::string id;  // A letter for its kind and its GUID, such as "S-2c5eab0300b87b40".
  std::string_view description;
  FileLocation place;
  std::optional<int> ports{};        // Unset for a peer that has no record.
  std::optional<DeviceId> device{};  // Unset for a node that is left out.
  std::string adapter{};
  bool is_cabled = false;

  [[nodiscard]] bool is_switch() const { return id.starts_with("S-") || id.starts_with("s-"); }
  [[nodiscard]] bool is_router() const { return id.starts_with("R-") || id.starts_with("r-"); }
  // An aggregation node is a switch's built-in engine for SHARP reductions.
  [[nodiscard]] bool is_aggregation_node() const {
    return !is_switch() && contains(lower_case(description), "aggregation node");
  }
};

struct IbPort {
  std::uint32_t node;
  std::int64_t number;
};

struct PortLine {
  std::array<IbPort, 2> ends;
  std::optional<Rate> rate;
  FileLocation place;
};

// Removes from `text` all up to the next `close` after `open`, and returns what lay between.
std::string_view take_between(std::string_view& text, char open, char close) {
  take_until(text, open);
  return contains(text, {&close, 1}) ? trimmed(take_until(text, close)) : std::string_view{};
}

// A description may itself hold quotes, so it runs to the last one.
std::string_view description_in(std::string_view comment) {
  take_until(comment, '"');
  return trimmed(comment.substr(0, comment.rfind('"')));
}

// Returns the number of ports, as text, if the line is like: Switch 64 "S-guid". A terminal may
// have dropped the tabs between those.
std::optional<std::string_view> port_count_in(std::string_view line) {
  if (!contains(line, "\"")) return std::nullopt;
  const std::string_view head = take_until(line, '"');
  const auto letters =
      static_cast<std::size_t>(std::ranges::find_if_not(head, is_letter) - head.begin());
  const std::string_view count = trimmed(head.substr(letters));
  if (!is_among(lower_case(head.substr(0, letters)), "switch ca hca rt") ||
      split_words(count).size() != 1) {
    return std::nullopt;
  }
  return count;
}

// Returns an adapter's host name in lower case. It is empty if the adapter still has its factory
// description, or a name such as localhost.
std::string host_of(const IbNode& node) {
  const std::string text = lower_case(node.description);
  if (text.empty()) return {};
  const std::string_view host = split_words(text).front();
  const bool is_part_number = host.starts_with("mt") && host.size() >= 6 &&
                              to_number(host.substr(2)) && !contains(text, "hca-") &&
                              !contains(text, "mlx");
  const bool is_nameless = is_part_number || host.starts_with("localhost") ||
                           host.starts_with("connectx") || is_among(host, "mellanox nvidia (none)");
  return is_nameless ? "" : std::string{host};
}

// "MF0;leaf-04:MQM9701/U1" names the switch "leaf-04".
std::string_view switch_name(const IbNode& node) {
  std::string_view name = node.description;
  if (lower_case(name).starts_with("mf0;")) name = name.substr(4, name.find(':') - 4);
  return name.empty() ? node.id : name;
}

class IbnetdiscoverReader {
 public:
  Inventory read(const TextFile& file) {
    for (Lines lines{file}; lines.next();) read_line(lines);
    if (nodes_.empty()) {
      file.whole().refuse("has no 'Switch' or 'Ca' record; give the plain output of ibnetdiscover");
    }
    add_servers();
    add_switches();
    take_lower_rates();
    for (const PortLine& line : port_lines_) add_cable(line);
    for (const IbNode& node : nodes_) {
      if (!node.is_cabled) inventory_.notes.count("records with no cabled port", node.place.text());
    }
    return std::move(inventory_);
  }

 private:
  void read_line(const Lines& lines) {
    const std::string_view text = lines.text();
    const std::string_view first_word = lines.words().front();
    if (text.starts_with('[')) {
      read_port(text, lines.place());
    } else if (const auto ports = port_count_in(text)) {
      read_node(lines, *ports);
    } else if (is_among(lower_case(first_word), "switch ca hca rt")) {
      lines.place().refuse(R"(a node's line must be like: Switch 64 "S-guid" # "name")");
    } else if (!contains(first_word, "=")) {
      inventory_.notes.count("lines that are no node or port, passed over", lines.place().text());
    }
  }

  std::uint32_t find_or_add_node(std::string_view id, std::string_view comment,
                                 const FileLocation& place) {
    if (id.size() < 3 || id[1] != '-' || !is_among(lower_case(id.substr(0, 1)), "s h r")) {
      place.refuse(
          fmt::format("{} is not a node's id; expected \"S-guid\", \"H-guid\" or "
                      "\"R-guid\" in double quotes",
                      excerpt(id)));
    }
    const auto [entry, is_new] = node_of_.try_emplace(lower_case(id), nodes_.size());
    if (is_new) nodes_.push_back({.id = std::string{id}, .description = {}, .place = place});
    IbNode& node = nodes_[entry->second];
    if (node.description.empty()) node.description = description_in(comment);
    return entry->second;
  }

  void read_node(const Lines& lines, std::string_view ports) {
    std::string_view text = lines.text();
    const std::string_view id = take_between(text, '"', '"');
    current_ = find_or_add_node(id, text, lines.place());
    nodes_[*current_].ports =
        parse_count(ports, "the number of ports", 1, sim::kMaxPorts, lines.place());
  }

  void read_port(std::string_view text, const FileLocation& place) {
    if (!current_) place.refuse("a port comes before any 'Switch' or 'Ca' line");
    const std::uint32_t node = *current_;
    const std::int64_t port = parse_count(take_between(text, '[', ']'), "the port", 1,
                                          nodes_[node].ports.value_or(sim::kMaxPorts), place);
    const std::string_view peer = take_between(text, '"', '"');
    const std::int64_t peer_port =
        parse_count(take_between(text, '[', ']'), "the peer's port", 1, sim::kMaxPorts, place);
    PortLine line{.ends = {{{node, port}, {find_or_add_node(peer, text, place), peer_port}}},
                  .rate = {},
                  .place = place};
    for (const std::string_view word : split_words(text.substr(text.rfind('"') + 1))) {
      const std::size_t width = word.find_first_not_of("0123456789");
      if (width == 0 || width == std::string_view::npos || (word[width] | ' ') != 'x') continue;
      line.rate = parse_rate(word, "", place);
    }
    for (const IbPort& end : line.ends) nodes_[end.node].is_cabled = true;
    port_lines_.push_back(line);
  }

  // The two ends of a cable are read at different times, and may report different widths or speeds.
  void take_lower_rates() {
    using End = std::pair<std::uint32_t, std::int64_t>;
    std::map<std::pair<End, End>, PortLine*> first_line_of;
    for (PortLine& line : port_lines_) {
      const End near{line.ends[0].node, line.ends[0].number};
      const End far{line.ends[1].node, line.ends[1].number};
      PortLine& first = *first_line_of.try_emplace(std::minmax(near, far), &line).first->second;
      if (!first.rate || !line.rate || first.rate == line.rate) continue;
      first.rate = line.rate = std::min(first.rate, line.rate);
      inventory_.notes.count("cables whose ends report different rates, given the lower",
                             line.place.text());
    }
  }

  void add_servers() {
    std::map<std::string, std::vector<IbNode*>> by_host;
    for (IbNode& node : nodes_) {
      if (node.is_switch() || node.is_router() || node.is_aggregation_node()) continue;
      by_host[host_of(node)].push_back(&node);
    }
    for (const auto& [host, adapters] : by_host) {
      std::set<std::string> names;
      for (IbNode* node : adapters) {
        node->adapter = host.empty() ? "" : trimmed(node->description.substr(host.size()));
        if (node->adapter.empty() && !host.empty()) node->adapter = node->id;
        names.insert(lower_case(node->adapter));
      }
      if (host.empty() || names.size() < adapters.size()) {
        for (IbNode* node : adapters) add_lone_adapter(*node);
        continue;
      }
      const IbNode& first = *adapters.front();
      const DeviceId server = inventory_.add_device(
          {.name = std::string{first.description.substr(0, host.size())}, .role = Role::server},
          first.place);
      ++uses_of_name_[host];
      for (IbNode* node : adapters) node->device = server;
    }
  }

  void add_lone_adapter(IbNode& node) {
    node.device = inventory_.add_device({.name = node.id, .role = Role::server}, node.place);
    inventory_.notes.count(
        "adapters with no host name, or one that several hosts share, each taken as a server",
        fmt::format("{}, {}", node.id, excerpt(node.description)));
  }

  void add_switches() {
    for (const IbNode& node : nodes_) {
      if (node.is_switch()) ++uses_of_name_[lower_case(switch_name(node))];
      if (node.ports || node.is_aggregation_node()) continue;
      inventory_.notes.count("nodes with no record of their own, which may lack cables", node.id);
    }
    for (IbNode& node : nodes_) {
      if (!node.is_switch()) continue;
      std::string name{switch_name(node)};
      if (uses_of_name_[lower_case(name)] > 1) name += '-' + node.id;
      node.device = inventory_.add_device(
          {.name = std::move(name), .role = Role::network_switch, .radix = node.ports}, node.place);
    }
  }

  void add_cable(const PortLine& line) {
    Cable cable{.ends = {}, .rate = line.rate, .latency = {}, .place = line.place};
    for (const std::size_t side : {0, 1}) {
      const auto [id, number] = line.ends[side];
      const IbNode& node = nodes_[id];
      if (!node.device) return leave_out(node, line.ends[1 - side]);
      std::string port = std::to_string(number);
      if (!node.adapter.empty()) {
        port = node.ports.value_or(1) == 1 && number == 1
                   ? node.adapter
                   : fmt::format("{}/{}", node.adapter, port);
      }
      cable.ends[side] = {.device = *node.device, .port = std::move(port), .adapter = id};
    }
    inventory_.add_cable(std::move(cable));
  }

  void leave_out(const IbNode& node, IbPort far_end) {
    if (!left_out_.emplace(far_end.node, far_end.number).second) return;
    inventory_.notes.count(node.is_router() ? "cables to routers, left out"
                                            : "links to aggregation nodes (SHARP), left out",
                           node.id);
    // The switch's port count includes the aggregation node's port, which is not a physical one.
    const IbNode& owner = nodes_[far_end.node];
    if (node.is_aggregation_node() && owner.device && owner.ports == far_end.number) {
      inventory_.devices[*owner.device].radix = far_end.number - 1;
    }
  }

  Inventory inventory_;
  std::vector<IbNode> nodes_;
  std::unordered_map<std::string, std::uint32_t> node_of_;
  std::optional<std::uint32_t> current_;
  std::vector<PortLine> port_lines_;
  std::unordered_map<std::string, int> uses_of_name_;
  std::set<std::pair<std::uint32_t, std::int64_t>> left_out_;
};

}  // namespace

bool is_ibnetdiscover(const TextFile& file) {
  for (Lines lines{file}; lines.next();) {
    if (port_count_in(lines.text())) return true;
  }
  return false;
}

Inventory read_ibnetdiscover(const TextFile& file) { return IbnetdiscoverReader{}.read(file); }

}  // namespace fabricsim::topology::readers
