#include "traffic/collectives/channel.h"

#include <algorithm>

namespace fabricsim::traffic {

Extent share_of(Extent whole, std::int64_t parts, std::int64_t part, std::int64_t unit) {
  const std::int64_t units = divide_up(whole.size.count(), unit);
  const auto start = [&](std::int64_t index) {
    return std::min(whole.size,
                    Bytes{unit * ((units / parts * index) + std::min(index, units % parts))});
  };
  return {.offset = whole.offset + start(part), .size = start(part + 1) - start(part)};
}

Extent stretch_of(Extent whole, Bytes length, std::int64_t index) {
  const Bytes start = std::min(whole.size, length * index);
  return {.offset = whole.offset + start, .size = std::min(length, whole.size - start)};
}

Step sliced_step(const Call& call, Extent data, LinkRange from, LinkRange to) {
  return {.from = from,
          .to = to,
          .data = data,
          .slice = call.slice,
          .slices = std::max<std::int64_t>(1, divide_up(data.size.count(), call.slice.count()))};
}

std::uint32_t Channel::add_worker(Rank rank, Role role) {
  workers_of_[rank].push_back(static_cast<std::uint32_t>(workers_.size()));
  workers_.push_back({.rank = rank, .role = role, .thread_block = workers_of_[rank].back()});
  return workers_of_[rank].back();
}

Rank Channel::exit_toward(Rank sender, Rank receiver) const {
  const bool joins_gpus = std::max(sender, receiver) < shape_.ranks();
  return has_pxn_ && joins_gpus ? shape_.relay_toward(sender, receiver) : sender;
}

Channel::Link& Channel::connect(std::uint32_t sender, std::uint32_t receiver) {
  const auto id = static_cast<std::uint32_t>(links_.size());
  workers_[sender].outputs.push_back(id);
  workers_[receiver].inputs.push_back(id);
  const Rank from = workers_[sender].rank;
  const Rank to = workers_[receiver].rank;
  const bool near = shape_.same_island(from, to);
  links_.push_back({.sender = sender,
                    .receiver = receiver,
                    .exit = near ? from : exit_toward(from, to),
                    .medium = near ? Medium::scale_up : Medium::network,
                    .is_for_nic = !near});
  return links_.back();
}

void Channel::add_dependent(std::uint32_t awaited, std::uint32_t dependent) {
  std::vector<std::uint32_t>& dependents = workers_[awaited].dependents;
  if (std::ranges::count(dependents, dependent) == 0) dependents.push_back(dependent);
}

}  // namespace fabricsim::traffic
