#include "topology/routing/edge_colouring.h"

#include <array>
#include <limits>
#include <unordered_map>

namespace fabricsim::topology {
namespace {

constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

// Each vertex is cut into parts of at most `colours` edges, and no part gets a colour twice.
class Colouring {
 public:
  explicit Colouring(std::uint32_t colours) : colours_{colours} {}

  void add(const BipartiteEdge& edge) {
    const auto id = static_cast<std::uint32_t>(ends_.size());
    const std::array parts{part_for(0, edge.left), part_for(1, edge.right)};
    ends_.push_back(parts);
    const std::uint32_t colour = free_colour(parts[0], edge.preferred_colour);
    if (edge_at(parts[1], colour) != kNone) {
      swap_along_path(parts[1], colour, free_colour(parts[1], colour));
    }
    colour_of_.push_back(colour);
    set_edge_at_ends(id, id);
  }

  std::vector<std::uint32_t> take() { return std::move(colour_of_); }

 private:
  struct OpenPart {
    std::uint32_t id = 0;
    std::uint32_t room = 0;
  };

  std::uint32_t part_for(int side, std::uint32_t vertex) {
    OpenPart& part = open_[side][vertex];
    if (part.room == 0) {
      part = {.id = static_cast<std::uint32_t>(edge_at_.size() / colours_), .room = colours_};
      edge_at_.resize(edge_at_.size() + colours_, kNone);
    }
    --part.room;
    return part.id;
  }

  std::uint32_t& edge_at(std::uint32_t part, std::uint32_t colour) {
    return edge_at_[(std::size_t{part} * colours_) + colour];
  }

  std::uint32_t free_colour(std::uint32_t part, std::uint32_t from) {
    std::uint32_t colour = from % colours_;
    while (edge_at(part, colour) != kNone) colour = (colour + 1) % colours_;
    return colour;
  }

  void set_edge_at_ends(std::uint32_t edge, std::uint32_t value) {
    for (const std::uint32_t part : ends_[edge]) edge_at(part, colour_of_[edge]) = value;
  }

  // Frees `taken` at `part` by exchanging it with `spare` along the path on which they alternate.
  // The graph is bipartite, so that path cannot reach the new edge's other end.
  void swap_along_path(std::uint32_t part, std::uint32_t taken, std::uint32_t spare) {
    std::vector<std::uint32_t> path;
    for (std::uint32_t colour = taken; edge_at(part, colour) != kNone; colour ^= taken ^ spare) {
      path.push_back(edge_at(part, colour));
      part ^= ends_[path.back()][0] ^ ends_[path.back()][1];
    }
    for (const std::uint32_t edge : path) set_edge_at_ends(edge, kNone);
    for (const std::uint32_t edge : path) {
      colour_of_[edge] ^= taken ^ spare;
      set_edge_at_ends(edge, edge);
    }
  }

  std::uint32_t colours_;
  std::array<std::unordered_map<std::uint32_t, OpenPart>, 2> open_;
  std::vector<std::array<std::uint32_t, 2>> ends_;
  std::vector<std::uint32_t> colour_of_;
  std::vector<std::uint32_t> edge_at_;  // By part, then colour.
};

}  // namespace

std::vector<std::uint32_t> colour_evenly(std::span<const BipartiteEdge> edges,
                                         std::uint32_t colours) {
  Colouring colouring{colours};
  for (const BipartiteEdge& edge : edges) colouring.add(edge);
  return colouring.take();
}

}  // namespace fabricsim::topology
