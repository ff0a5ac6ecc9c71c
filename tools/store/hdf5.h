// The little of HDF5's C API that results need. The library is not to be used from two threads.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include "tools/store/table.h"

namespace fabricsim::tools::hdf5 {

struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

// Owns an identifier of any kind. Made from a failed call's, it throws Error.
class Handle {
 public:
  explicit Handle(hid_t id);
  Handle(Handle&& other) noexcept : id_{std::exchange(other.id_, H5I_INVALID_HID)} {}
  Handle& operator=(Handle&&) = delete;
  ~Handle();

  [[nodiscard]] hid_t id() const { return id_; }

 private:
  hid_t id_;
};

// Files are built in memory, as HDF5 cannot recover from a full disk.
Handle create_in_memory();
std::string image_of(const Handle& file);

Handle create_group(const Handle& parent, const std::string& name);
void write_attribute(const Handle& object, const std::string& name, const std::string& text);
void write_attribute(const Handle& object, const std::string& name, std::uint64_t number);
void write_real_attribute(const Handle& object, const std::string& name, double number);
Handle write_column(const Handle& group, const Column& column);
// A matrix, by rows, whose two dimensions are labelled by the given columns.
void write_matrix(const Handle& group, const std::string& name, const std::string& units,
                  std::span<const std::int64_t> cells, const Handle& row_scale,
                  const Handle& column_scale);
void make_scale(const Handle& column, const std::string& name);

bool is_hdf5_file(const std::filesystem::path& path);
Handle open_file(const std::filesystem::path& path);
Handle open_group(const Handle& file, const std::string& name);
bool has_attribute(const Handle& object, const std::string& name);
// The groups on the way must exist.
bool has_member(const Handle& file, const std::string& path);
std::string read_text_attribute(const Handle& object, const std::string& name);
std::uint64_t read_number_attribute(const Handle& object, const std::string& name);
double read_real_attribute(const Handle& object, const std::string& name);
// In the order in which they were written.
std::vector<std::string> member_names(const Handle& file, const std::string& group);
// A matrix comes flattened, by rows.
Column read_column(const Handle& file, const std::string& group, const std::string& name);

}  // namespace fabricsim::tools::hdf5
