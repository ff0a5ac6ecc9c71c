// No congestion control, and the interface of every other: they derive from it and hide what they
// need. One instance serves one queue pair, does no I/O, and is told the time.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>

#include "sim/model/catalogue.h"
#include "sim/model/packet.h"

namespace fabricsim::sim {

// The share of packets marked rises from none at a queue of `kmin` to `pmax` at `kmax`, and is all
// beyond. The depths are those of a port of `for_rate`, and scale with a port's rate.
struct EcnCurve {
  Bytes kmin;
  Bytes kmax;
  double pmax = 0;
  Rate for_rate;
};

// What a scheme needs of switches and receivers.
struct Feedback {
  std::optional<EcnCurve> marking{};  // The default of `switch.ecn`.
  // Marks come back as CNPs at least this far apart. Unset: ACKs echo them.
  std::optional<Time> cnp_interval{};
  bool acks_every_packet = false;
  Bytes telemetry{};  // If not zero, packets and ACKs are this much longer and carry HopRecords.
};

struct PathFacts {
  Rate line_rate;
  Bytes packet;      // A full one, with its header.
  Time base_rtt;     // Of a full packet and its ACK, through empty queues.
  Time longest_rtt;  // The same for the network's farthest queue pair.
};

struct AckFacts {
  Time now;
  Time rtt;
  Bytes newly_acknowledged;
  Bytes in_flight;
  bool marked = false;
  std::span<const HopRecord> hops{};
};

struct Allowance {
  static constexpr double kUnlimited = std::numeric_limits<double>::infinity();

  double bits_per_second = kUnlimited;
  double window_bytes = kUnlimited;
  Time rises_at = kEndOfTime;  // When the rate next rises without any feedback.
};

class LineRate {
 public:
  static constexpr std::string_view kName = "none";
  using Settings = NoSettings;
  static Feedback traits(const Settings& /*settings*/) { return {}; }

  LineRate() = default;
  LineRate(const Settings& /*settings*/, const PathFacts& /*path*/) {}

  static Allowance allowance(Time /*now*/) { return {}; }
  void on_sent(Time /*now*/, Bytes /*size*/) {}
  void on_ack(const AckFacts& /*ack*/) {}
  void on_cnp(Time /*now*/) {}
  void on_loss(Bytes /*size*/) {}
  // Called after each warm-up step. In HopRecords, the clocks then go back by `span`, and the byte
  // counts to zero. The times that the other functions are given go on.
  void on_switches_restart(Time /*span*/) {}

  [[nodiscard]] std::int64_t rate_cuts() const { return rate_cuts_; }

 protected:
  void count_cut() { ++rate_cuts_; }

 private:
  std::int64_t rate_cuts_ = 0;
};

}  // namespace fabricsim::sim
