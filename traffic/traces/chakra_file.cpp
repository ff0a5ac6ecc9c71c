#include "traffic/traces/chakra_file.h"

#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/unknown_field_set.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <memory>
#include <set>
#include <string_view>
#include <system_error>
#include <utility>

#include "sim/base/text_file.h"

namespace fabricsim::traffic {
namespace {

// Without generated code, protobuf gives a message as its fields' numbers and wire values.
using Fields = google::protobuf::UnknownFieldSet;
using Field = google::protobuf::UnknownField;
using google::protobuf::io::CodedInputStream;

// A record is limited, because its decoded fields take many times its size in memory.
constexpr std::uint64_t kMaxRecordBytes = 16 << 20;

// These attributes label a node, or tie it to PyTorch's own records, and bear on no time or
// traffic.
constexpr std::string_view kDescriptiveAttributes =
    "rf_id fw_parent fw_tid seq_id scope op_schema op_type inputs outputs y_tensor_size";

struct Damaged : std::exception {};
struct OldSchema : std::exception {};

void parse_fields(std::string_view message, Fields& fields) {
  if (!fields.ParseFromArray(message.data(), static_cast<int>(message.size()))) throw Damaged{};
}

void for_each_field(const Fields& fields, const auto& visit) {
  for (int i = 0; i < fields.field_count(); ++i) visit(fields.field(i));
}

void for_each_field(std::string_view message, const auto& visit) {
  Fields fields;
  parse_fields(message, fields);
  for_each_field(fields, visit);
}

bool is_number(const Field& field, int number) {
  return field.number() == number && field.type() == Field::TYPE_VARINT;
}
bool is_bytes(const Field& field, int number) {
  return field.number() == number && field.type() == Field::TYPE_LENGTH_DELIMITED;
}

std::uint64_t take_varint(std::string_view& bytes) {
  CodedInputStream stream{reinterpret_cast<const std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size())};
  std::uint64_t number = 0;
  if (!stream.ReadVarint64(&number)) throw Damaged{};
  bytes.remove_prefix(stream.CurrentPosition());
  return number;
}

std::string unpack(const std::filesystem::path& path, const FileLocation& place) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{gzopen(path.c_str(), "rb"), gzclose};
  if (!file) place.refuse("cannot be read; check its permissions");
  std::string bytes;
  std::array<char, 65536> block{};
  for (int count = 0; (count = gzread(file.get(), block.data(), block.size())) > 0;) {
    bytes.append(block.data(), count);
    if (bytes.size() > kMaxTextBytes) {
      place.refuse(fmt::format("unpacks to more than the limit of {} MiB", kMaxTextBytes >> 20));
    }
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status != Z_OK) place.refuse("is damaged or cut short, and cannot be unpacked");
  if (bytes.empty()) place.refuse("is empty");
  return bytes;
}

// Decodes an attribute's value, which has one field number for each type. Empty unless it is a
// whole number or a bool.
std::optional<std::int64_t> whole_number_of(const Field& field) {
  for (const int plain : {7, 9, 11, 13, 27}) {
    if (is_number(field, plain)) return field.varint();
  }
  if (is_number(field, 15) || is_number(field, 17)) {
    return (field.varint() >> 1) ^ -(field.varint() & 1);  // Undoes the zigzag encoding.
  }
  const int number = field.number();
  if (field.type() == Field::TYPE_FIXED32 && number == 19) return field.fixed32();
  if (field.type() == Field::TYPE_FIXED32 && number == 23) {
    return static_cast<std::int32_t>(field.fixed32());
  }
  if (field.type() == Field::TYPE_FIXED64 && (number == 21 || number == 25)) return field.fixed64();
  double real = NAN;
  if (field.type() == Field::TYPE_FIXED64 && number == 3) {
    real = std::bit_cast<double>(field.fixed64());
  }
  if (field.type() == Field::TYPE_FIXED32 && number == 5) {
    real = std::bit_cast<float>(field.fixed32());
  }
  if (std::abs(real) < 9e18 && real == std::floor(real)) return static_cast<std::int64_t>(real);
  return std::nullopt;
}

// Appends a repeated field's numbers, packed or not, if it has this field number.
template <class Number>
void append_numbers(const Field& field, int number, std::vector<Number>& list) {
  if (is_number(field, number)) list.push_back(static_cast<Number>(field.varint()));
  if (!is_bytes(field, number)) return;
  for (std::string_view packed = field.length_delimited(); !packed.empty();) {
    list.push_back(static_cast<Number>(take_varint(packed)));
  }
}

void read_attribute(std::string_view attribute, ChakraNode& node) {
  using Member = std::optional<std::int64_t> ChakraNode::*;
  static const std::map<std::string_view, Member> kNumbers{
      {"comm_type", &ChakraNode::comm_type},
      {"comm_size", &ChakraNode::comm_size},
      {"comm_src", &ChakraNode::comm_src},
      {"comm_dst", &ChakraNode::comm_dst},
      {"comm_tag", &ChakraNode::comm_tag},
      {"comm_priority", &ChakraNode::comm_priority},
      {"is_cpu_op", &ChakraNode::is_cpu_op},
      {"num_ops", &ChakraNode::num_ops},
      {"tensor_size", &ChakraNode::tensor_size},
      {"stream", &ChakraNode::stream},
      {"tid", &ChakraNode::tid}};
  std::string name;
  std::string text;
  std::vector<bool> flags;
  std::optional<std::int64_t> number = 0;
  for_each_field(attribute, [&](const Field& field) {
    if (is_bytes(field, 1)) name = field.length_delimited();
    if (is_bytes(field, 29)) text = field.length_delimited();
    if (is_bytes(field, 28)) {
      for_each_field(field.length_delimited(),
                     [&](const Field& items) { append_numbers(items, 1, flags); });
    }
    // Field 2 is documentation.
    if (field.number() > 2) number = whole_number_of(field);
  });
  node.is_from_pytorch |= is_among(name, "rf_id op_schema");
  const auto member = kNumbers.find(name);
  if (member != kNumbers.end() && number) {
    node.*member->second = number;
  } else if (name == "pg_name" || name == "comm_group") {
    if (name == "pg_name" || node.pg_name.empty()) {
      node.pg_name = number ? std::to_string(*number) : text;
    }
  } else if (name == "involved_dim" && !flags.empty()) {
    node.involved_dim = std::move(flags);
  } else if (!is_among(name, kDescriptiveAttributes)) {
    node.unknown_attributes.push_back(name);
  }
}

// Returns the values of a node's inputs or outputs.
std::string values_in(std::string_view message) {
  std::string values;
  for_each_field(message, [&](const Field& field) {
    if (is_bytes(field, 1)) values = field.length_delimited();
  });
  return values;
}

ChakraNode read_node(std::string_view message) {
  Fields fields;
  parse_fields(message, fields);
  // Before version 0.0.4, a node had higher field numbers, and text in place of its times.
  for_each_field(fields, [](const Field& field) {
    if (field.number() > 10 || is_bytes(field, 6) || is_bytes(field, 7)) throw OldSchema{};
  });
  ChakraNode node;
  for_each_field(fields, [&](const Field& field) {
    if (is_number(field, 1)) node.id = field.varint();
    if (is_bytes(field, 2)) node.name = field.length_delimited();
    if (is_number(field, 3)) node.type = field.varint();
    append_numbers(field, 4, node.control_dependencies);
    append_numbers(field, 5, node.data_dependencies);
    if (is_number(field, 6)) node.start_microseconds = field.varint();
    if (is_number(field, 7)) node.microseconds = field.varint();
    if (is_bytes(field, 8)) node.input_values = values_in(field.length_delimited());
    if (is_bytes(field, 9)) node.output_values = values_in(field.length_delimited());
    if (is_bytes(field, 10)) read_attribute(field.length_delimited(), node);
  });
  return node;
}

// The first record must be metadata. The oldest traces have none, and begin with a node.
void check_metadata(std::string_view message) {
  for_each_field(message, [](const Field& field) {
    if (is_number(field, 1) || is_number(field, 3)) throw OldSchema{};
  });
}

// Splits a file name of the form PREFIX.RANK.et or PREFIX.RANK.et.gz. Empty for any other name.
std::optional<std::pair<std::string, std::int64_t>> prefix_and_rank(std::filesystem::path name) {
  if (name.extension() == ".gz") name = name.stem();
  if (name.extension() != ".et") return std::nullopt;
  const std::string digits = name.stem().extension().string();
  if (digits.size() < 2 || digits.size() > 10 ||
      !std::all_of(digits.begin() + 1, digits.end(), is_digit)) {
    return std::nullopt;
  }
  return std::pair{name.stem().stem().string(), std::stoll(digits.substr(1))};
}

}  // namespace

std::vector<std::filesystem::path> find_chakra_files(const std::filesystem::path& path,
                                                     bool only_one) {
  const std::string name = path.string();
  const FileLocation place{.file = name};
  std::error_code unreadable;
  if (only_one && is_regular_file(path, unreadable)) return {path};
  const bool is_folder = is_directory(path, unreadable);
  const auto named = prefix_and_rank(path.filename());
  const std::string wanted = named ? named->first : path.filename().string();
  std::set<std::string> prefixes;
  std::multimap<std::int64_t, std::filesystem::path> found;
  for (const std::filesystem::directory_entry& entry :
       std::filesystem::directory_iterator{is_folder ? path : path.parent_path(), unreadable}) {
    const auto parts = prefix_and_rank(entry.path().filename());
    // macOS leaves a "._" file beside each when it packs a folder.
    if (!parts || parts->first.starts_with("._") || (!is_folder && parts->first != wanted) ||
        !entry.is_regular_file(unreadable)) {
      continue;
    }
    prefixes.insert(parts->first);
    found.emplace(parts->second, entry.path());
  }
  if (found.empty()) {
    place.refuse(
        "there is no Chakra trace; expected the folder or the prefix of files named "
        "PREFIX.RANK.et; a path is relative to the scenario file");
  }
  if (prefixes.size() > 1) {
    place.refuse(
        fmt::format("holds several traces, such as {} and {}; add one's prefix to the path",
                    excerpt(*prefixes.begin()), excerpt(*prefixes.rbegin())));
  }
  if (only_one) return {found.begin()->second};
  std::vector<std::filesystem::path> files;
  for (const auto& [rank, file] : found) {
    if (rank < std::ssize(files)) {
      place.refuse(fmt::format("rank {} has two files; remove one", rank));
    }
    if (rank > std::ssize(files)) {
      place.refuse(fmt::format("rank {0} is missing: there is no {1}.{0}.et", files.size(),
                               *prefixes.begin()));
    }
    files.push_back(file);
  }
  return files;
}

void for_each_chakra_node(const std::filesystem::path& path,
                          const std::function<void(const ChakraNode&)>& visit) {
  const std::string name = path.string();
  const FileLocation place{.file = name};
  const std::string bytes = unpack(path, place);
  std::size_t record = 1;
  try {
    // Each record is a length and a message. The first holds metadata, and the others nodes.
    for (std::string_view rest = bytes; !rest.empty(); ++record) {
      const std::uint64_t length = take_varint(rest);
      if (length > rest.size()) throw Damaged{};
      if (length > kMaxRecordBytes) {
        place.refuse(fmt::format("record {} has {} bytes; a record may have {} MiB", record, length,
                                 kMaxRecordBytes >> 20));
      }
      if (record == 1) check_metadata(rest.substr(0, length));
      if (record > 1) visit(read_node(rest.substr(0, length)));
      rest.remove_prefix(length);
    }
  } catch (const OldSchema&) {
    place.refuse(fmt::format(
        "record {} is of a Chakra schema before 0.0.4, whose fields and types have other "
        "numbers; make the trace again with a newer converter or generator",
        record));
  } catch (const Damaged&) {
    place.refuse(
        fmt::format("record {} is damaged or cut short, or this is no Chakra trace; a JSON trace "
                    "needs Chakra's converter first",
                    record));
  }
}

}  // namespace fabricsim::traffic
