// Counts votes. Real wiring has faults, so its intended pattern is taken from the majority.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace fabricsim::topology {

template <class Choice>
class Tally {
 public:
  void add(const Choice& choice, std::int64_t weight = 1) {
    const std::int64_t now = votes_[choice] += weight;
    total_ += weight;
    if (now > most_ || (now == most_ && winner_ < choice)) {
      most_ = now;
      winner_ = choice;
    }
  }

  [[nodiscard]] bool empty() const { return votes_.empty(); }
  // Returns the choice with the most votes. A tie goes to the greater choice, because a fault takes
  // cables or speed away and seldom adds any.
  [[nodiscard]] const Choice& winner() const { return winner_; }
  [[nodiscard]] std::int64_t winning_votes() const { return most_; }
  [[nodiscard]] std::int64_t total() const { return total_; }
  [[nodiscard]] std::int64_t votes_for(const Choice& choice) const {
    const auto entry = votes_.find(choice);
    return entry == votes_.end() ? 0 : entry->second;
  }
  [[nodiscard]] bool has_majority() const { return 2 * most_ > total_; }

  // A choice is common if it has more than half as many votes as the winner.
  [[nodiscard]] bool is_common(const Choice& choice) const { return 2 * votes_for(choice) > most_; }
  [[nodiscard]] int common_choices() const {
    return static_cast<int>(
        std::ranges::count_if(votes_, [&](const auto& entry) { return 2 * entry.second > most_; }));
  }

 private:
  std::map<Choice, std::int64_t> votes_;
  Choice winner_{};
  std::int64_t most_ = 0;
  std::int64_t total_ = 0;
};

}  // namespace fabricsim::topology
