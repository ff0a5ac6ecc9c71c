// Plain data as bytes, for another process of the same program on the same kind of machine.
#pragma once

#include <cstddef>
#include <ranges>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace fabricsim::sim {

using Message = std::vector<std::byte>;

template <class T>
concept PlainData = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>;

// Every value and list begins at a multiple of this, so that a list can be read where it lies.
inline constexpr std::size_t kMessageAlignment = alignof(std::max_align_t);

template <std::ranges::contiguous_range List>
  requires PlainData<std::ranges::range_value_t<List>>
void put_items(Message& message, const List& items) {
  const std::span bytes = std::as_bytes(std::span{items});
  message.insert(message.end(), bytes.begin(), bytes.end());
  message.resize(message.size() + (-message.size() % kMessageAlignment));
}

template <PlainData T>
void put(Message& message, const T& value) {
  put_items(message, std::span{&value, 1});
}

void put_list(Message& message, const std::ranges::contiguous_range auto& items) {
  put(message, std::ranges::size(items));
  put_items(message, items);
}

// Takes out what was put in, in the same order. The message must outlive it and its lists.
class MessageReader {
 public:
  explicit MessageReader(const Message& message) : rest_{message} {}
  explicit MessageReader(Message&&) = delete;

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  template <PlainData T>
  T get() {
    return items<T>(1).front();
  }
  template <PlainData T>
  std::span<const T> list() {
    return items<T>(get<std::size_t>());
  }
  // Replaces the contents of a vector or a string.
  template <class List>
  void get_list(List& into) {
    const std::span found = list<typename List::value_type>();
    into.assign(found.begin(), found.end());
  }

 private:
  template <class T>
  std::span<const T> items(std::size_t count) {
    if (count > rest_.size() / sizeof(T)) {
      throw std::runtime_error{"a message from another rank is cut short"};
    }
    const std::span found{reinterpret_cast<const T*>(rest_.data()), count};
    rest_ = rest_.subspan(found.size_bytes() + (-found.size_bytes() % kMessageAlignment));
    return found;
  }

  std::span<const std::byte> rest_;
};

}  // namespace fabricsim::sim
