// Finds the files of a Chakra execution trace, and decodes one (et_def.proto), gzipped or not.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace fabricsim::traffic {

struct ChakraNode {
  enum Type : std::uint8_t {
    kInvalid,
    kMetadata,
    kLoad,
    kStore,
    kCompute,
    kSend,
    kReceive,
    kCollective
  };

  std::uint64_t id = 0;
  std::string name;
  std::uint64_t type = kInvalid;
  std::uint64_t start_microseconds = 0;
  std::uint64_t microseconds = 0;
  std::vector<std::uint64_t> control_dependencies;
  std::vector<std::uint64_t> data_dependencies;
  std::string input_values;
  std::string output_values;

  // These are the node's attributes of the same names.
  std::optional<std::int64_t> comm_type;
  std::optional<std::int64_t> comm_size;
  std::optional<std::int64_t> comm_src;
  std::optional<std::int64_t> comm_dst;
  std::optional<std::int64_t> comm_tag;
  std::optional<std::int64_t> comm_priority;
  std::optional<std::int64_t> is_cpu_op;
  std::optional<std::int64_t> num_ops;
  std::optional<std::int64_t> tensor_size;
  std::optional<std::int64_t> stream;
  std::optional<std::int64_t> tid;
  std::vector<bool> involved_dim;
  std::string pg_name;           // Older traces call it comm_group.
  bool is_from_pytorch = false;  // It has an attribute that only PyTorch's converter writes.
  // The names of the attributes that the reader does not know.
  std::vector<std::string> unknown_attributes;

  [[nodiscard]] bool is_on_cpu() const { return is_cpu_op.value_or(0) != 0; }
  // Returns a kernel's stream, if it names one. Older converters write it as the kernel's thread.
  [[nodiscard]] std::optional<std::int64_t> gpu_stream() const {
    if (is_on_cpu()) return std::nullopt;
    return stream ? stream : tid;
  }
};

// Returns a trace's files in rank order, or just one if `only_one`. `path` is their folder, their
// prefix, or any one of them. Throws InputError.
std::vector<std::filesystem::path> find_chakra_files(const std::filesystem::path& path,
                                                     bool only_one);

// Calls `visit` for each node, in the file's order. Throws InputError.
void for_each_chakra_node(const std::filesystem::path& path,
                          const std::function<void(const ChakraNode&)>& visit);

}  // namespace fabricsim::traffic
