// A collective algorithm as NCCL runs it. A call's data is shared among channels. In a channel,
// workers on the ranks are joined by links, and each works through a script of steps. Steps are
// computed on demand, so a call takes no more memory when it is larger.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "sim/api/job.h"
#include "traffic/collectives/graphs.h"

namespace fabricsim::traffic {

struct Extent {
  Bytes offset;
  Bytes size;
};

// Chunks and slices are whole multiples of this many bytes, but for the last.
inline constexpr std::int64_t kAlignment = 16;

// Cuts `whole` into `parts` extents, as equal as `unit` allows, and returns one of them.
Extent share_of(Extent whole, std::int64_t parts, std::int64_t part,
                std::int64_t unit = kAlignment);
// Cuts `whole` into extents of `length`, and returns one of them. Those beyond its end are empty.
Extent stretch_of(Extent whole, Bytes length, std::int64_t index);

// How one request is carried out on one shape.
struct Call {
  Request request;
  const Algorithm* algorithm = nullptr;
  Protocol protocol = Protocol::simple;
  std::int64_t channels = 0;  // For sends and receives, those that each peer has.
  Bytes slice{};              // The payload of a full message.
  std::int64_t slices_per_chunk = 1;
  std::int64_t slices_ahead = 0;  // How many clear-to-sends a receiver may have outstanding.
  Time post_time{};               // See Latencies::post.
  Time proxy_time{};              // See Latencies::proxy.
  // For a skewed all-to-all: the share of a buffer that goes to the ranks before each, and then 1.
  std::span<const double> shares_before{};
  // Below 1 in a sample of the call, which leaves out the later rounds (see Repeats).
  double share_of_rounds = 1;

  [[nodiscard]] Bytes chunk() const { return slice * slices_per_chunk; }
  // Returns how many of an algorithm's rounds the call carries out.
  [[nodiscard]] std::int64_t rounds_kept(std::int64_t rounds) const {
    if (share_of_rounds >= 1) return rounds;
    return static_cast<std::int64_t>(std::ceil(static_cast<double>(rounds) * share_of_rounds));
  }
  [[nodiscard]] double share_kept(std::int64_t rounds) const {
    return rounds == 0 ? 1 : static_cast<double>(rounds_kept(rounds)) / static_cast<double>(rounds);
  }
};

// What a call repeats, and so what a sample of it may leave out.
struct Repeats {
  Bytes loop;  // Each further stretch of this size in the buffer is handled as the first is.
  // A loop has this many rounds that are alike. If there are several, the channel must obey
  // Call::rounds_kept().
  std::int64_t rounds = 1;
  // With fewer loops than this, the algorithm's stages would not overlap as they do in a long call.
  std::int64_t fewest_loops = 0;
};

// A range of a worker's inputs or outputs.
struct LinkRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

// Takes `data` in from some links, and sends it out on others, slice by slice.
struct Step {
  LinkRange from{};
  LinkRange to{};
  Extent data{};
  Bytes slice{};
  std::int64_t slices = 0;  // A step without slices is skipped.
  bool adds_own = false;    // What comes in is added to the rank's data, and does not replace it.
  // Each slice stands for this many of its size, each from another rank, which travel as one
  // message.
  std::int64_t bundle = 1;
  std::int64_t heads = 1;  // Among which each slice is shared.
  // The step begins only when another worker of its rank has done this many steps.
  static constexpr std::uint32_t kEveryGpuWorker = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t awaited_worker = 0;
  std::int64_t awaited_steps = 0;

  [[nodiscard]] Extent extent_of(std::int64_t index) const {
    return stretch_of(data, slice, index);
  }
};

// Returns a step that moves `data` in full slices, and in at least one.
Step sliced_step(const Call& call, Extent data, LinkRange from, LinkRange to);

// What an algorithm is given to lay out one channel. The channel is kept, and serves every call of
// that algorithm on groups of the same shape. So only a channel of sends and receives may depend on
// `call`, and only on its collective and its number of channels.
struct ChannelSetup {
  const Shape& shape;  // It outlives the channel.
  const Graphs& graphs;
  std::int64_t number;  // Counts the channels from 0.
  const Call& call;
  const Method& method;
};

class Channel {
 public:
  using Medium = sim::Connection::Medium;

  struct Link {
    std::uint32_t sender = 0;  // This and `receiver` are workers.
    std::uint32_t receiver = 0;
    Rank exit = 0;  // The rank by whose NIC it enters the network.
    Medium medium = Medium::network;
    // Its sender writes each slice for a NIC, and so is held for Call::post_time.
    bool is_for_nic = false;
    // Its two ends are on one GPU. Its messages only say that a slice is ready, and are empty.
    bool is_local = false;
    bool needs_clear_to_send = true;
    // It carries only this one of `parts` equal shares of each slice that its sender has.
    std::uint8_t part = 0;
    std::uint8_t parts = 1;
    // Each of its messages has a slice from this many ranks.
    std::uint8_t bundle = 1;
    // It carries this many bytes for each byte of a slice: the tokens that are for its receiver.
    float weight = 1;

    // Returns the part of a slice of its sender that it carries.
    [[nodiscard]] Extent extent_in(Extent slice) const {
      if (weight != 1) slice.size = Bytes{std::llround(slice.size.real() * weight)};
      return parts > 1 ? share_of(slice, parts, part) : slice;
    }
  };

  enum class Role : std::uint8_t {
    gpu,
    nvls_copier,       // Threads that copy between the user's buffer and the one that NVLS reads.
    nvls_tree_copier,  // The same, where a tree between islands takes some of their warps.
    nvls_head,         // Threads that read sums from the scale-up switch, or write results to it.
    deepep,            // Warps of DeepEP, to which the rates of NCCL do not apply.
                       // The rest are no threads of a GPU, and take no time.
    passive,           // A scale-up switch, or the proxy thread that sends for other GPUs.
    aggregation_node,  // Part of a network switch. Its rank is beyond those of the group.
  };

  struct Worker {
    Rank rank = 0;
    Role role = Role::gpu;
    // A worker of the same rank, usually itself. Those that name the same one copy in turn.
    std::uint32_t thread_block = 0;
    std::optional<Rate> deepep_rate{};    // How fast it copies, in that role. Unset: no limit.
    std::vector<std::uint32_t> inputs{};  // This list and `outputs` hold links.
    std::vector<std::uint32_t> outputs{};
    std::vector<std::uint32_t> dependents{};  // Workers with a step that awaits this one.

    [[nodiscard]] bool is_on_gpu() const { return role < Role::passive; }
  };

  virtual ~Channel() = default;

  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  [[nodiscard]] const std::vector<Worker>& workers() const { return workers_; }
  [[nodiscard]] std::span<const std::uint32_t> workers_of(Rank rank) const {
    return workers_of_[rank];
  }

  // Returns how many steps a worker has in a call.
  [[nodiscard]] virtual std::int64_t steps(const Call& call, std::uint32_t worker) const = 0;
  // Returns one of those steps. It is asked several times for each, and from several threads.
  [[nodiscard]] virtual Step step(const Call& call, std::uint32_t worker,
                                  std::int64_t index) const = 0;
  // Returns the payload that a link carries in one call, or the mean over links that are alike.
  [[nodiscard]] virtual double load(const Call& call, std::uint32_t link) const = 0;

  // Returns how many clear-to-sends a worker may have outstanding.
  [[nodiscard]] virtual std::int64_t window(const Call& call) const { return call.slices_ahead; }
  [[nodiscard]] virtual Repeats repeats(const Call& call) const {
    return {.loop = call.slice * call.channels};
  }

 protected:
  explicit Channel(const ChannelSetup& setup)
      : shape_{setup.shape},
        number_{setup.number},
        has_pxn_{setup.method.relays != Relays::none},
        workers_of_(shape_.ranks_and_aggregation_nodes()) {}

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t number() const { return number_; }
  // These return this channel's share of `whole`, or of the call's buffer.
  [[nodiscard]] Extent portion(const Call& call, Extent whole) const {
    return share_of(whole, call.channels, number_);
  }
  [[nodiscard]] Extent portion(const Call& call) const {
    return portion(call, {.offset = {}, .size = call.request.size});
  }
  [[nodiscard]] LinkRange all_inputs(std::uint32_t worker) const {
    return {.count = static_cast<std::uint32_t>(workers_[worker].inputs.size())};
  }
  [[nodiscard]] LinkRange all_outputs(std::uint32_t worker) const {
    return {.count = static_cast<std::uint32_t>(workers_[worker].outputs.size())};
  }

  std::uint32_t add_worker(Rank rank, Role role = Role::gpu);
  void share_thread_block(std::uint32_t worker, std::uint32_t with) {
    workers_[worker].thread_block = with;
  }
  void set_deepep_rate(std::uint32_t worker, Rate rate) { workers_[worker].deepep_rate = rate; }
  // Returns the rank by whose NIC one rank sends to another: with PXN, the one on the other's rail.
  [[nodiscard]] Rank exit_toward(Rank sender, Rank receiver) const;
  // Links two workers: over the scale-up network within an island, and else by exit_toward().
  Link& connect(std::uint32_t sender, std::uint32_t receiver);
  [[nodiscard]] Link& link_at(std::uint32_t id) { return links_[id]; }
  // Declares that a step of `dependent` awaits `awaited`, a worker of the same rank.
  void add_dependent(std::uint32_t awaited, std::uint32_t dependent);

 private:
  const Shape& shape_;
  std::int64_t number_;
  bool has_pxn_;
  std::vector<Link> links_;
  std::vector<Worker> workers_;
  std::vector<std::vector<std::uint32_t>> workers_of_;
};

}  // namespace fabricsim::traffic
