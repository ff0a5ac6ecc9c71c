// NCCL's ring AllReduce with the Simple protocol, for all groups and channels of one job.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/job.h"
#include "traffic/ring_schedule.h"
#include "traffic/rings.h"

namespace fabricsim::traffic {

struct NcclConfig {
  std::optional<std::int64_t> channels;  // Per group.
  Bytes buffer;                          // Per connection.
  Time launch_latency;
  Time slice_latency;
  sim::Priority priority = 0;
};

// Each rank of each channel is a worker. Worker w sends on connection w.
class RingAllReduce {
 public:
  // Signals of this kind and above belong to the collective, and go to on_signal().
  static constexpr std::uint32_t kFirstSignalKind = 16;

  RingAllReduce(std::span<const Group> groups, Bytes size, const NcclConfig& config);

  [[nodiscard]] std::span<const sim::Connection> connections() const { return connections_; }
  [[nodiscard]] std::size_t workers_on(sim::NicId gpu) const;
  // Over all connections, in one AllReduce.
  [[nodiscard]] double total_bytes() const { return total_bytes_; }

  // Begins an AllReduce on one GPU. Its last must have finished on every GPU.
  void launch(sim::Host& host, sim::NicId gpu);
  void on_received(sim::Host& host, sim::ConnectionId connection);
  void on_clear_to_send(sim::Host& host, sim::ConnectionId connection);
  // True if a worker has thereby finished.
  bool on_signal(sim::Host& host, const sim::Signal& signal);

 private:
  struct Worker {
    std::uint32_t schedule = 0;
    std::uint32_t rank = 0;
    sim::ConnectionId from = 0;
    std::uint32_t next = 0;  // The worker that it sends to.
    bool running = false;
    // Operations begin when their inputs are there, and take effect one slice latency later.
    std::int64_t begun = 0;
    std::int64_t done = 0;
    std::int64_t sent = 0;
    std::int64_t invited = 0;  // Slices for which it has sent a clear-to-send.
    std::int64_t slices_waiting = 0;
    std::int64_t slots_open = 0;
  };

  void add_channel(const Group& group, std::int64_t channel, Bytes size);
  void begin_operations(sim::Host& host, std::uint32_t id);
  void invite_slice(sim::Host& host, Worker& worker);

  NcclConfig config_;
  std::vector<RingSchedule> schedules_;
  std::vector<sim::Connection> connections_;
  std::vector<Worker> workers_;
  std::unordered_map<sim::NicId, std::vector<std::uint32_t>> workers_on_;
  double total_bytes_ = 0;
};

}  // namespace fabricsim::traffic
