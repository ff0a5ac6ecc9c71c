#include "traffic/collectives/shape.h"

#include <map>

namespace fabricsim::traffic {

Shape::Shape(std::span<const Gpu> gpus) {
  for (Rank rank = 0; rank < gpus.size(); ++rank) {
    if (rank == 0 || gpus[rank].domain != gpus[rank - 1].domain) starts_.push_back(rank);
  }
  starts_.push_back(static_cast<Rank>(gpus.size()));

  if (islands() == 1 ||
      std::ranges::count(gpus, gpus.front().pxn_rail, &Gpu::pxn_rail) == std::ssize(gpus)) {
    return;
  }
  using Numbering = std::map<std::uint32_t, std::uint32_t>;
  const auto number = [](Numbering& known, std::uint32_t id) {
    return known.try_emplace(id, known.size()).first->second;
  };
  Numbering servers;
  Numbering domains;
  Numbering rails;
  for (const Gpu& gpu : gpus) {
    positions_.push_back(
        {.server = number(servers, gpu.server),
         .domain = number(domains, gpu.domain),
         .rail = gpu.pxn_rail ? std::optional{number(rails, *gpu.pxn_rail)} : std::nullopt});
  }
}

}  // namespace fabricsim::traffic
