// The algorithms of one sort, such as congestion controls, of which a scenario chooses one.
//
// Each has a `kName`, and a `Settings` struct whose describe() lists its keys
// (docs/internals/extending.md).
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>

namespace fabricsim::sim {

struct NoSettings {
  static void describe(const auto& /*key*/) {}
};

template <class... Kinds>
struct Catalogue {
  using Any = std::variant<Kinds...>;
  template <std::size_t kIndex>
  using Kind = std::variant_alternative_t<kIndex, Any>;
  static constexpr std::array<std::string_view, sizeof...(Kinds)> kNames{Kinds::kName...};

  std::size_t chosen = 0;
  std::tuple<typename Kinds::Settings...> settings;

  [[nodiscard]] std::string_view name() const { return kNames[chosen]; }

  [[nodiscard]] auto traits() const {
    return with_chosen([&](auto index) { return Kind<index>::traits(std::get<index>(settings)); });
  }

  // The result refers to this catalogue's settings.
  [[nodiscard]] Any make(const auto& context) const {
    return with_chosen([&](auto index) {
      return Any{std::in_place_index<index>, std::get<index>(settings), context};
    });
  }

  // Calls `function` with each position, as a compile-time constant.
  static void for_each(const auto& function) {
    [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      (function(std::integral_constant<std::size_t, kIndex>{}), ...);
    }(std::index_sequence_for<Kinds...>{});
  }

 private:
  template <std::size_t kIndex = 0>
  [[nodiscard]] auto with_chosen(const auto& function) const {
    if constexpr (kIndex + 1 < sizeof...(Kinds)) {
      if (chosen != kIndex) return with_chosen<kIndex + 1>(function);
    }
    return function(std::integral_constant<std::size_t, kIndex>{});
  }
};

}  // namespace fabricsim::sim
