// Runs the scripts of a collective's plan on symbolic data, with no network and no time.
#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <numeric>
#include <set>

#include "sim/base/random.h"
#include "traffic/collectives/planner.h"

namespace fabricsim::traffic {

// A byte stands for a random 64-bit number. So a sum is right only if it has each rank's byte of
// that place exactly once.
inline std::uint64_t original(Rank rank, std::int64_t place) { return fold(rank, place); }

// A link holds one window of slices, and the workers move in a random order.
class Replay {
 public:
  using Data = std::vector<std::uint64_t>;

  Replay(const CallPlan& plan, Rank ranks) : call_{plan.call}, data_(ranks), received_(ranks) {
    for (Rank rank = 0; rank < ranks; ++rank) {
      for (std::int64_t place = 0; place < call_.request.size.count(); ++place) {
        data_[rank].push_back(original(rank, place));
      }
    }
    for (const Channel* channel : plan.channels) run(*channel);
  }

  [[nodiscard]] const Data& data_of(Rank rank) const { return data_[rank]; }
  // For sends and receives, which have a buffer of their own to receive into.
  [[nodiscard]] const std::multiset<std::uint64_t>& received_by(Rank rank) const {
    return received_[rank];
  }
  [[nodiscard]] double bytes_sent() const { return sent_.real(); }

 private:
  struct Place {
    std::int64_t step = 0;
    std::int64_t slice = 0;
  };
  struct Slice {
    Bytes offset;
    Data data;
  };

  void run(const Channel& channel) {
    places_.assign(channel.workers().size(), {});
    links_.assign(channel.links().size(), {});
    std::vector<std::uint32_t> order(places_.size());
    std::iota(order.begin(), order.end(), 0);
    for (bool moved = true; std::exchange(moved, false);) {
      random_.shuffle(order);
      for (const std::uint32_t worker : order) moved = advance(channel, worker) || moved;
    }
    for (const std::uint32_t worker : order) {
      ASSERT_EQ(places_[worker].step, channel.steps(call_, worker)) << "stuck";
    }
    for (const auto& link : links_) ASSERT_TRUE(link.empty());
  }

  [[nodiscard]] bool is_kept_waiting(const Channel& channel, const Channel::Worker& worker,
                                     const Step& step) const {
    const auto is_behind = [&](std::uint32_t other) {
      return places_[other].step < step.awaited_steps;
    };
    if (step.awaited_worker != Step::kEveryGpuWorker) return is_behind(step.awaited_worker);
    return std::ranges::any_of(channel.workers_of(worker.rank), [&](std::uint32_t other) {
      return channel.workers()[other].is_on_gpu() && is_behind(other);
    });
  }

  bool advance(const Channel& channel, std::uint32_t id) {
    Place& place = places_[id];
    if (place.step == channel.steps(call_, id)) return false;
    const Step step = channel.step(call_, id, place.step);
    const Channel::Worker& worker = channel.workers()[id];
    const auto inputs = std::span{worker.inputs}.subspan(step.from.first, step.from.count);
    const auto outputs = std::span{worker.outputs}.subspan(step.to.first, step.to.count);
    const auto is_empty = [&](std::uint32_t link) { return links_[link].empty(); };
    const auto is_full = [&](std::uint32_t link) {
      return std::ssize(links_[link]) >= channel.window(call_);
    };
    if (step.slices > 0) {
      if (is_kept_waiting(channel, worker, step) || std::ranges::any_of(inputs, is_empty) ||
          std::ranges::any_of(outputs, is_full)) {
        return false;
      }
      const Extent extent = step.extent_of(place.slice);
      const Data data = call_.algorithm->is_point_to_point
                            ? pass_on(worker, extent, inputs)
                            : sum(worker, extent, step.adds_own, inputs);
      for (const std::uint32_t link : outputs) send(channel.links()[link], link, extent, data);
    }
    if (++place.slice >= step.slices) place = {.step = place.step + 1};
    return true;
  }

  Slice take(std::uint32_t link) {
    Slice slice = std::move(links_[link].front());
    links_[link].pop_front();
    return slice;
  }

  std::span<std::uint64_t> buffer(Rank rank, Extent extent) {
    if (extent.offset + extent.size > call_.request.size) {
      throw std::out_of_range{"beyond the buffer"};
    }
    return std::span{data_.at(rank)}.subspan(extent.offset.count(), extent.size.count());
  }

  // These two take a slice from each input, and return what the worker sends on.
  Data pass_on(const Channel::Worker& worker, Extent extent,
               std::span<const std::uint32_t> inputs) {
    const std::span own = buffer(worker.rank, extent);
    if (inputs.empty()) return {own.begin(), own.end()};
    Data all;
    for (const std::uint32_t link : inputs) {
      std::ranges::copy(take(link).data, std::back_inserter(all));
    }
    if (worker.is_on_gpu()) received_[worker.rank].insert(all.begin(), all.end());
    return all;
  }

  Data sum(const Channel::Worker& worker, Extent extent, bool adds_own,
           std::span<const std::uint32_t> inputs) {
    Data total(extent.size.count());
    if (adds_own || inputs.empty()) std::ranges::copy(buffer(worker.rank, extent), total.begin());
    for (const std::uint32_t link : inputs) {
      const Slice slice = take(link);
      auto place = static_cast<std::size_t>((slice.offset - extent.offset).count());
      for (const std::uint64_t value : slice.data) total.at(place++) += value;
    }
    // The switches, and the heads of NVLS, have buffers of their own.
    if (worker.is_on_gpu() && worker.role != Channel::Role::nvls_head) {
      std::ranges::copy(total, buffer(worker.rank, extent).begin());
    }
    return total;
  }

  void send(const Channel::Link& link, std::uint32_t id, Extent extent, const Data& data) {
    const Extent part = link.extent_in(extent);
    const auto first = data.begin() + (part.offset - extent.offset).count();
    const Data carried{first, first + (part.size.count() * link.bundle)};
    links_[id].push_back({.offset = part.offset, .data = carried});
    if (!link.is_local) sent_ += Bytes{std::ssize(carried)};
  }

  const Call& call_;
  std::vector<Data> data_;
  std::vector<std::multiset<std::uint64_t>> received_;
  std::vector<Place> places_;
  std::vector<std::deque<Slice>> links_;
  RandomStream random_{1, Purpose::pattern, {}};
  Bytes sent_;
};

}  // namespace fabricsim::traffic
