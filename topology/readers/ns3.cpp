// Reads the topology files of HPCC and SimAI. Both give counts, the switches' ids, and links.
#include <fmt/core.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/format.h"
#include "topology/readers/formats.h"
#include "topology/readers/values.h"

namespace fabricsim::topology::readers {
namespace {

constexpr std::string_view kHpccHeader = "NODES SWITCHES LINKS";
constexpr std::string_view kSimaiHeader =
    "NODES GPUS_PER_SERVER NVSWITCHES SWITCHES LINKS GPU_TYPE";
constexpr std::size_t kLinkFields = 5;

bool begins_with_header(const TextFile& file, std::string_view header) {
  Lines lines{file};
  if (!lines.next()) return false;
  const std::vector<std::string_view> words = lines.words();
  return words.size() == split_words(header).size() && to_number(words[0]) && to_number(words[1]);
}

class Ns3Reader {
 public:
  Ns3Reader(const TextFile& file, std::string_view header) : lines_{file} {
    if (!lines_.next() || !begins_with_header(file, header)) {
      lines_.place().refuse(fmt::format("the first line must be {}", header));
    }
    header_ = lines_.words();
    header_place_ = lines_.place();
    nodes_.resize(count(0, "NODES", 1, kMaxNicLinks + sim::kMaxSwitches));
  }

  Inventory read_hpcc() {
    const std::int64_t links = count(2, "LINKS", 0, kMaxCables);
    read_switch_ids(0, count(1, "SWITCHES", 0, sim::kMaxSwitches));
    for (std::size_t id = 0; id < nodes_.size(); ++id) {
      if (nodes_[id].kind != Kind::endpoint) continue;
      nodes_[id].end = {.device = add_server(fmt::format("host{}", id), 1), .nic = 0};
    }
    inventory_.notes.add("each host is a server with one GPU and one NIC, which has all its links");
    if (!endpoints_come_first()) {
      inventory_.notes.add("NICs are numbered from 0 in the order of their hosts, not by node id");
    }
    read_links(links);
    return std::move(inventory_);
  }

  Inventory read_simai() {
    const std::int64_t per_server = count(1, "GPUS_PER_SERVER", 1, sim::kMaxPorts);
    const std::int64_t nv_switches = count(2, "NVSWITCHES", 0, std::ssize(nodes_));
    const std::int64_t switches = count(3, "SWITCHES", 0, sim::kMaxSwitches);
    const std::int64_t links = count(4, "LINKS", 0, kMaxCables);
    read_switch_ids(nv_switches, switches);
    const std::int64_t gpus = std::ssize(nodes_) - nv_switches - switches;
    if (!endpoints_come_first()) header_place_.refuse("the GPUs must have the lowest node ids");
    if (gpus % per_server != 0) {
      header_place_.refuse(
          fmt::format("{} GPUs do not fill servers of {} (GPUS_PER_SERVER)", gpus, per_server));
    }
    DeviceId server = 0;
    for (std::int64_t gpu = 0; gpu < gpus; ++gpu) {
      const auto position = static_cast<int>(gpu % per_server);
      if (position == 0) server = add_server(fmt::format("server{}", gpu / per_server), per_server);
      nodes_[gpu].end = {.device = server, .nic = position};
    }
    inventory_.notes.add(fmt::format("the GPU type {} is not used", excerpt(header_[5])));
    read_links(links);
    if (!nv_links_.empty()) read_scale_up(gpus, per_server);
    return std::move(inventory_);
  }

 private:
  enum class Kind : std::uint8_t { endpoint, nv_switch, network_switch };
  struct Node {
    Kind kind = Kind::endpoint;
    CableEnd end;
  };
  struct NvLink {
    std::size_t gpu;
    std::size_t nv_switch;
    LinkSpec link;
  };

  [[nodiscard]] std::int64_t count(std::size_t field, std::string_view name, std::int64_t least,
                                   std::int64_t most) const {
    return parse_count(header_[field], name, least, most, header_place_);
  }
  [[nodiscard]] std::size_t node_id(std::string_view word) const {
    return parse_count(word, "a node id", 0, std::ssize(nodes_) - 1, lines_.place());
  }
  [[nodiscard]] bool endpoints_come_first() const {
    return std::ranges::is_partitioned(
        nodes_, [](const Node& node) { return node.kind == Kind::endpoint; });
  }
  DeviceId add_server(std::string name, std::int64_t nics) {
    return inventory_.add_device({.name = std::move(name), .role = Role::server, .nics = nics},
                                 header_place_);
  }

  void read_switch_ids(std::int64_t nv_switches, std::int64_t switches) {
    const std::int64_t total = nv_switches + switches;
    const auto refuse_count = [&] {
      lines_.place().refuse(
          fmt::format("the first line counts {} switches, so as many ids must follow it", total));
    };
    for (std::int64_t seen = 0; seen < total;) {
      if (!lines_.next()) refuse_count();
      const std::vector<std::string_view> words = lines_.words();
      if (seen + std::ssize(words) > total) refuse_count();
      for (const std::string_view word : words) {
        const std::size_t id = node_id(word);
        Node& node = nodes_[id];
        if (node.kind != Kind::endpoint) {
          lines_.place().refuse(fmt::format("switch {} comes twice", id));
        }
        node.kind = seen++ < nv_switches ? Kind::nv_switch : Kind::network_switch;
        if (node.kind == Kind::nv_switch) continue;
        node.end.device = inventory_.add_device(
            {.name = fmt::format("switch{}", id), .role = Role::network_switch}, lines_.place());
      }
    }
  }

  void read_links(std::int64_t links) {
    for (std::int64_t seen = 0; seen < links; ++seen) {
      if (!lines_.next()) {
        header_place_.refuse(fmt::format("LINKS is {}, but the file ends after {}", links, seen));
      }
      read_link();
    }
    while (lines_.next()) {
      const std::vector<std::string_view> words = lines_.words();
      const bool is_link =
          words.size() == kLinkFields && to_number(words[0]) && to_number(words[1]);
      inventory_.notes.count(is_link
                                 ? "links beyond the count on the first line, left out as ns-3 does"
                                 : "lines of text after the links, passed over",
                             lines_.place().text());
    }
  }

  void read_link() {
    const std::vector<std::string_view> words = lines_.words();
    const FileLocation& place = lines_.place();
    if (words.size() != kLinkFields) {
      place.refuse(
          fmt::format("a link is NODE NODE RATE DELAY LOSS, as in '0 4 100Gbps 1us 0', not {}",
                      excerpt(lines_.text())));
    }
    std::size_t first = node_id(words[0]);
    std::size_t second = node_id(words[1]);
    const LinkSpec link{parse_rate(words[2], "", place), parse_latency(words[3], "", place)};
    const double loss = parse_loss(words[4], place);

    if (nodes_[first].kind == Kind::nv_switch) std::swap(first, second);
    if (nodes_[second].kind != Kind::nv_switch) {
      inventory_.add_cable({.ends = {nodes_[first].end, nodes_[second].end},
                            .rate = link.rate,
                            .latency = link.latency,
                            .place = place,
                            .loss = loss});
    } else if (nodes_[first].kind == Kind::endpoint) {
      if (loss > 0) inventory_.notes.count("NVLinks whose loss rate is not modelled", place.text());
      nv_links_.push_back({.gpu = first, .nv_switch = second, .link = link});
    } else {
      inventory_.notes.count("links from an NVSwitch to another switch, left out", place.text());
    }
  }

  void read_scale_up(std::int64_t gpus, std::int64_t per_server) {
    constexpr Rate kFastest = 100'000_Gbps;
    boost::disjoint_sets_with_storage<> domains{nodes_.size()};
    std::vector<Rate> rates(gpus);
    Time latency;
    for (const auto& [gpu, nv_switch, link] : nv_links_) {
      domains.union_set(gpu - (gpu % per_server), nv_switch);
      rates[gpu] += link.rate;
      if (rates[gpu] > kFastest) {
        header_place_.refuse("a GPU's NVLinks may sum to 100 Tb/s at most");
      }
      latency = std::max(latency, link.latency);
    }
    for (std::int64_t gpu = 0; gpu < gpus; gpu += per_server) {
      inventory_.devices[nodes_[gpu].end.device].domain =
          domains.find_set(static_cast<std::size_t>(gpu));
    }
    const bool some_lack_links = std::erase(rates, Rate{}) > 0;
    const auto [slowest, fastest] = std::ranges::minmax(rates);
    if (some_lack_links || slowest != fastest ||
        std::ranges::any_of(nv_links_, [&](auto& nv) { return nv.link.latency != latency; })) {
      inventory_.notes.add(
          "the GPUs' NVLinks differ; all get the lowest rate and the longest delay");
    }
    inventory_.scale_up = {.rate = slowest, .latency = latency * 2};
    inventory_.notes.add(
        fmt::format("NVSwitches become the scale-up network: {} per GPU, and {} over two NVLinks",
                    readable(slowest), readable(latency * 2)));
  }

  Lines lines_;
  std::vector<std::string_view> header_;
  FileLocation header_place_;
  std::vector<Node> nodes_;
  std::vector<NvLink> nv_links_;
  Inventory inventory_;
};

}  // namespace

bool is_hpcc(const TextFile& file) { return begins_with_header(file, kHpccHeader); }
bool is_simai(const TextFile& file) { return begins_with_header(file, kSimaiHeader); }
Inventory read_hpcc(const TextFile& file) { return Ns3Reader{file, kHpccHeader}.read_hpcc(); }
Inventory read_simai(const TextFile& file) { return Ns3Reader{file, kSimaiHeader}.read_simai(); }

}  // namespace fabricsim::topology::readers
