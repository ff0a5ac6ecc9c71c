// Works out which links a transfer's bytes cross, from the routes and hashes of the run.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "sim/api/subnet.h"
#include "sim/record/layout.h"
#include "sim/record/paths.h"

namespace fabricsim::sim {

// What one connection carries in one transfer.
struct ConnectionLoad {
  ConnectionId connection = 0;
  double bytes = 0;  // With NCCL's flags, and without headers.
  double messages = 0;
};

// What transfers compete for: a port, a whole Cut of ports between switches, or one direction of a
// GPU's scale-up link.
using LinkId = std::uint32_t;

// What one transfer asks of one link.
struct Demand {
  LinkId link = 0;
  float busy_ps = 0;  // For how long it would keep the link busy if it had it to itself.
  float weight = 0;   // Its claim on a link that is full: its connections, by their priority.
};

// Whether a footprint has the single ports between switches, or their cuts. Where the routing
// spreads packets over a cut, it always has only that.
enum class Detail : std::uint8_t { ports, ports_and_cuts, cuts };

struct Footprint {
  std::vector<Demand> demands;
  Time latency;  // Of its longest path through the network.
  double busiest_ps = 0;
  double data_packet_hops = 0;
};

// The bytes on the wire that one transfer makes a port send.
struct PortLoad {
  PortIndex port = 0;
  double data = 0;
  double replies = 0;
};

// A stretch of the run in which no rate, loss or route changes.
struct Phase {
  Time start;
  Paths::Epoch epoch = 0;  // Zero while the routes are the healthy ones.
  // Unless it is the first phase, the failure or repair that led to it. Routes follow a little
  // later.
  Time changed_at{};
  Time last_change{};  // That one, or a later one that began an earlier phase.
  bool is_healthy = true;
  double loss = 0;  // The largest share of packets that a failing link loses.
};

class LinkMap {
 public:
  // As a phase, this stands for the fabric without any of its failures.
  static constexpr std::size_t kHealthy = 255;

  // `subnet` must outlive it.
  LinkMap(const Subnet& subnet, std::uint64_t seed);
  LinkMap(const LinkMap&) = delete;  // Its paths point to its layout.
  LinkMap& operator=(const LinkMap&) = delete;

  [[nodiscard]] std::size_t link_count() const { return sums_.size(); }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::span<const Phase> phases() const { return phases_; }

  // These two use scratch space, so only one thread may call them.
  Footprint footprint(std::span<const ConnectionLoad> loads, std::size_t phase, Detail detail);
  // The result is sorted by port.
  std::vector<PortLoad> port_loads(std::span<const ConnectionLoad> loads, std::size_t phase);

 private:
  struct Sum {
    double first = 0;
    double second = 0;
  };

  void find_phases();
  [[nodiscard]] Paths::Epoch epoch_of(std::size_t phase) const;
  [[nodiscard]] LinkId cut_link_of(PortIndex port) const;
  const std::vector<double>& rates_in(std::size_t phase);
  [[nodiscard]] double weight_of(Priority priority) const;
  void add(LinkId link, double first, double second);
  void add_scale_up(const ConnectionLoad& load);
  // Calls visit(path, share of the connection's bytes) for the paths of the connection's queue
  // pairs.
  void follow(ConnectionId connection, Direction direction, Paths::Epoch epoch, const auto& visit);

  const Subnet& subnet_;
  Layout layout_;
  Paths paths_;
  bool spreads_;
  LinkId first_scale_up_link_;             // The ports come first, and then the cuts.
  std::vector<Connection::Medium> media_;  // By connection.
  std::vector<Phase> phases_;
  std::map<std::size_t, std::vector<double>> rates_;  // By phase and link, in bits per second.
  std::vector<Sum> sums_;                             // By link.
  std::vector<LinkId> touched_;                       // The links whose sums are not zero.
  Path path_;
};

}  // namespace fabricsim::sim
