// The distinct things that the jobs of one network send.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "scenarios/plan/plan.h"
#include "sim/sampling/link_map.h"

namespace fabricsim::scenarios::sampling {

using OperationId = std::uint32_t;

// One request of one group, or one size of RDMA write on one connection. Each time that a job
// carries it out is a transfer.
struct Operation {
  std::uint32_t job = 0;  // An index into Subnet::jobs.
  // Operations of one family run alike when alone, except for their ECMP hashes.
  std::uint32_t family = 0;
  std::uint64_t kind = 0;  // A hash of its job and its kind of group, such as "pipeline".
  Bytes size;
  traffic::Rank ranks = 2;  // A write has its sender and then its receiver.
  // For a call.
  traffic::Communicators::MemberId first_member = 0;
  const traffic::Communicators::Prepared* prepared = nullptr;
  // For a write.
  sim::ConnectionId connection = 0;  // In its job.
  bool is_timed = false;             // It is a flow that starts at a given time.

  bool uses_network = false;
  sim::Detail detail = sim::Detail::ports;
  std::uint32_t per_step = 0;  // Its transfers in one step,
  double transfers = 0;        // and in the whole run.
  double bytes = 0;            // Its payload over all connections.
  double messages = 0;
  double least_ps = 1;     // For how long its NICs, scale-up links or thread blocks must be busy.
  double least_work = 0;   // The least share of it that a sample can have.
  double cpu_seconds = 0;  // What one transfer takes the exact engine.

  [[nodiscard]] bool is_write() const { return prepared == nullptr; }
};

class Operations {
 public:
  // One of Subnet::jobs. If neither `program` nor `flows` is set, it takes no part in the run.
  struct Job {
    const traffic::ProgramJob* program = nullptr;
    const traffic::FlowJob* flows = nullptr;
    sim::ConnectionId first_connection = 0;
    // The steps for which congestion control warms up. Unset: until it has settled.
    std::optional<std::int64_t> warm_up = 0;
    OperationId first_operation = 0;  // The flows of a job are its operations, in their order.
    std::vector<std::vector<std::pair<traffic::Request, OperationId>>>
        calls{};  // By group, sorted.
    std::map<std::pair<sim::ConnectionId, Bytes>, OperationId> sends{};
  };

  // `plan` must outlive it.
  Operations(const Plan& plan, std::size_t network);

  [[nodiscard]] const sim::Subnet& subnet() const { return subnet_; }
  [[nodiscard]] const sim::LinkMap& links() const { return links_; }
  [[nodiscard]] std::span<const Job> jobs() const { return jobs_; }
  [[nodiscard]] std::span<const Operation> all() const { return operations_; }
  const Operation& operator[](OperationId id) const { return operations_[id]; }
  // Returns, for each family, the operation whose own connections collide least.
  [[nodiscard]] std::span<const OperationId> examples() const { return examples_; }

  // Returns the sum over all transfers through the network of the links in their footprints.
  [[nodiscard]] double demands_in_run() const { return demands_in_run_; }

  [[nodiscard]] OperationId of_call(std::uint32_t job, std::uint32_t group,
                                    const traffic::Request& request) const;
  [[nodiscard]] OperationId of_write(std::uint32_t job, sim::ConnectionId connection,
                                     Bytes size) const;
  [[nodiscard]] sim::GpuId gpu_of(const Operation& operation, traffic::Rank place) const;
  // The connections are numbered within the network. Without `with_flags`, the bytes are payload.
  [[nodiscard]] std::vector<sim::ConnectionLoad> loads(OperationId id,
                                                       bool with_flags = true) const;

  // These two may fill caches, so only one thread may call them. A footprint lasts as long as this.
  const sim::Footprint& footprint(OperationId id, std::size_t phase);
  std::vector<sim::PortLoad> port_loads(OperationId id, std::size_t phase) {
    return links_.port_loads(loads(id), phase);
  }

 private:
  void add_calls(std::uint32_t job);
  void add_sends(std::uint32_t job);
  void add_flows(std::uint32_t job);
  void find_families();
  void choose_details();

  const sim::Subnet& subnet_;
  sim::LinkMap links_;
  std::vector<Job> jobs_;
  std::vector<Operation> operations_;
  std::vector<OperationId> examples_;
  double demands_in_run_ = 1;
  std::vector<std::vector<std::optional<sim::Footprint>>> footprints_;  // By phase and operation.
};

}  // namespace fabricsim::scenarios::sampling
