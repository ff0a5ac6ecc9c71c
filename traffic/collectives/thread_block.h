// For how long a slice keeps a GPU's thread block busy.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "traffic/collectives/channel.h"

namespace fabricsim::traffic {

// Returns how fast a worker on a GPU gets through a step, or nothing if there is no limit.
inline std::optional<Rate> copy_rate(const NcclConfig& nccl, Protocol protocol,
                                     const Channel::Worker& worker, const Step& step) {
  if (worker.role == Channel::Role::deepep) return worker.deepep_rate;
  if (protocol == Protocol::ll) return nccl.ll_channel_rate;
  std::optional<Rate> lower;
  if (worker.role == Channel::Role::nvls_copier) {
    lower = nccl.nvls_rate;
  } else if (worker.role == Channel::Role::nvls_tree_copier) {
    // Five warps gather in place of seven (NCCL's src/device/all_reduce.h).
    if (nccl.nvls_rate) lower = Rate{nccl.nvls_rate->count() * 5 / 7};
  } else if (worker.role == Channel::Role::nvls_head) {
    lower = nccl.nvls_head_rate;
  } else if (protocol == Protocol::simple && step.from.count > 0 && step.to.count > 0) {
    lower = nccl.forward_rate;
  }
  return lower ? std::min(*lower, nccl.channel_rate.value_or(*lower)) : nccl.channel_rate;
}

// Returns what a slice costs beside its bytes. NVLS copies each head's share in turn, and waits for
// memory at the end of each.
inline Time copy_overhead(const NcclConfig& nccl, const Channel::Worker& worker, const Step& step) {
  const bool copies =
      worker.role == Channel::Role::nvls_copier || worker.role == Channel::Role::nvls_tree_copier;
  return copies ? nccl.nvls_latency * step.heads : Time{};
}

// Returns whether a worker is held for Call::post_time after each slice of a step that has data.
inline bool posts_for_nic(const Channel& channel, const Channel::Worker& worker, const Step& step) {
  return std::ranges::any_of(std::span{worker.outputs}.subspan(step.to.first, step.to.count),
                             [&](std::uint32_t link) { return channel.links()[link].is_for_nic; });
}

}  // namespace fabricsim::traffic
