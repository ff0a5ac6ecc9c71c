// The job of a sample: some transfers of a real job, each at a given time, on that job's
// connections.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/api/job.h"
#include "traffic/collectives/communicators.h"

namespace fabricsim::traffic {

// One call of a collective, or one RDMA write.
struct ReplayedTransfer {
  // One rank's part in it. A write has two: its sender's, and then its receiver's.
  struct Part {
    sim::NodeId server = 0;
    // It begins this long after all the parts numbered in `after` have ended, or else after time
    // zero. Those are on the same server. Parts are numbered in turn over all of the job's
    // transfers.
    Time delay{};
    std::vector<std::uint32_t> after{};
  };

  std::vector<Part> parts;
  // For a call: its group's first member in the real job, and the call as that job has prepared it.
  Communicators::MemberId member = 0;
  const Communicators::Prepared* prepared = nullptr;
  CallPlan plan{};  // That call, or one that is shortened from it.
  // For a write.
  sim::ConnectionId connection = 0;
  Bytes size{};
  // Those that have this make up the job's one step, which is then explained.
  bool is_focus = false;
};

// Reports the start and finish of each part in JobTotals::timed_parts. A write's sender finishes
// when it has the last ACK.
class ReplayJob final : public sim::Job {
 public:
  // `collectives` are those of `original`, or null if it has none. Both must outlive the job. The
  // calls of a group run in the order in which they are listed.
  ReplayJob(const sim::Job& original, const Communicators* collectives,
            std::vector<ReplayedTransfer> transfers);
  ReplayJob(const ReplayJob&) = delete;  // `collectives_` points into `transfers_`.
  ReplayJob& operator=(const ReplayJob&) = delete;

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::span<const sim::NodeId> servers() const override { return servers_; }
  [[nodiscard]] std::span<const sim::Connection> connections() const override {
    return connections_;
  }
  [[nodiscard]] Time signal_latency() const override { return 2_us; }
  [[nodiscard]] sim::Forwarding forwarding() const override { return forwarding_; }
  [[nodiscard]] double total_bytes() const override { return 0; }
  [[nodiscard]] std::unique_ptr<sim::JobPart> make_part(sim::NodeId server) const override;

  // Returns the number that each connection has in the real job.
  [[nodiscard]] std::span<const sim::ConnectionId> origins() const { return origins_; }

 private:
  class ServerPart;

  struct Follower {
    std::uint32_t part = 0;
    Time delay;
  };
  // A ReplayedTransfer::Part, with all that its server needs to know.
  struct Part {
    std::uint32_t transfer = 0;
    Rank place = 0;
    std::uint32_t slot = 0;     // Its position among the parts of its server.
    std::uint32_t signals = 1;  // How many it waits for, before it begins.
    std::vector<Follower> followers{};
  };
  // Where a transfer runs in this job.
  struct Placed {
    std::uint32_t first_part = 0;
    Communicators::MemberId member = 0;
    Communicators::Prepared prepared{};
    sim::ConnectionId connection = 0;
  };

  void add_parts();
  void add_calls(const Communicators& original);
  void add_writes(const sim::Job& original);
  [[nodiscard]] const ReplayedTransfer::Part& source_of(std::uint32_t part) const {
    return transfers_[parts_[part].transfer].parts[parts_[part].place];
  }

  std::string name_;
  sim::Forwarding forwarding_;
  std::vector<ReplayedTransfer> transfers_;
  std::vector<Placed> placed_;  // By transfer.
  std::vector<Part> parts_;
  // The first part of the focus, whose server reports the step, and the ends that the step awaits.
  std::optional<std::uint32_t> reporter_;
  std::int64_t ends_of_focus_ = 0;
  std::map<sim::NodeId, std::vector<std::uint32_t>> parts_on_;  // By server and slot.
  std::vector<sim::NodeId> servers_;
  Communicators collectives_;
  // Those of the calls come first.
  std::vector<sim::Connection> connections_;
  std::vector<sim::ConnectionId> origins_;
  sim::ConnectionId first_write_connection_ = 0;
};

}  // namespace fabricsim::traffic
