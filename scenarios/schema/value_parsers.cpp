#include "scenarios/schema/value_parsers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <limits>

#include "sim/base/format.h"
#include "sim/base/text_file.h"

namespace fabricsim::scenarios {
namespace {

template <class Result, class Parsed>
ValueParser<Result> ranged(const std::string& description, Parsed (*parse)(std::string_view),
                           Parsed least, Parsed most) {
  return {description, [=](const Value& value) {
            const Parsed parsed = parse(text_of(value));
            if (parsed < least || parsed > most) {
              throw BadValue{
                  fmt::format("{} is out of range; expected {}", excerpt(value.text), description)};
            }
            return static_cast<Result>(parsed);
          }};
}

template <class T>
ValueParser<T> quantity(std::string_view what, T (*parse)(std::string_view), T least, T most) {
  return ranged<T>(fmt::format("{} from {} to {}", what, readable(least), readable(most)), parse,
                   least, most);
}

}  // namespace

const std::string& text_of(const Value& value) {
  if (value.kind == Value::Kind::empty) throw BadValue{"has no value"};
  if (value.kind != Value::Kind::scalar) throw BadValue{"expected one value, not a list or a map"};
  return value.text;
}

ValueParser<std::int64_t> integer(std::int64_t least, std::int64_t most) {
  return ranged<std::int64_t, Int128>(fmt::format("a whole number from {} to {}", least, most),
                                      parse_integer, least, most);
}

ValueParser<std::uint64_t> any_seed() {
  return ranged<std::uint64_t, Int128>("a whole number from 0 to 2^64 - 1", parse_integer, 0,
                                       std::numeric_limits<std::uint64_t>::max());
}

ValueParser<double> real(double least, double most) {
  return ranged<double>(fmt::format("a number from {} to {}", least, most), parse_real, least,
                        most);
}

ValueParser<Bytes> size(Bytes least, Bytes most) {
  return quantity("a size", parse_bytes, least, most);
}

ValueParser<Time> duration(Time least, Time most) {
  return quantity("a time", parse_time, least, most);
}

ValueParser<Time> delay() { return duration(0_ps, 1000_ms); }

ValueParser<Time> cable_length() {
  return ranged<Time>("a length from 0.2 m to 10000 km", parse_cable, parse_cable("0.2m"),
                      parse_cable("10000km"));
}

ValueParser<Rate> rate() { return quantity("a rate", parse_rate, Rate{1'000'000}, 100'000_Gbps); }

ValueParser<topology::Ratio> ratio() {
  return {R"(a ratio, such as "2:1", 2 or "1:2")",
          [](const Value& value) { return parse_ratio(text_of(value)); }};
}

ValueParser<bool> flag() {
  ValueParser<bool> parser = one_of<bool>({{"true", true},
                                           {"false", false},
                                           {"yes", true},
                                           {"no", false},
                                           {"on", true},
                                           {"off", false}});
  parser.description = "true, false";
  return parser;
}

ValueParser<std::string> label() {
  constexpr std::size_t kLongest = 200;
  const std::string description =
      fmt::format("one line of UTF-8 text, of at most {} bytes", kLongest);
  return {description,
          [=](const Value& value) {
            const std::string& text = text_of(value);
            const bool has_control =
                std::ranges::any_of(text, [](unsigned char c) { return c < ' '; });
            if (text.empty() || text.size() > kLongest || has_control ||
                boost::locale::conv::utf_to_utf<char>(text) != text) {
              throw BadValue{"expected " + description};
            }
            return text;
          },
          {},
          TextKind::name};
}

ValueParser<std::string> file_path() { return {"a path", text_of, {}, TextKind::path}; }

ValueParser<std::size_t> position_among(const std::vector<std::string_view>& words) {
  const std::string description = fmt::format("{}", fmt::join(words, ", "));
  return {description,
          [words, description](const Value& value) {
            const auto found = std::ranges::find_if(
                words, [&](std::string_view word) { return boost::iequals(word, text_of(value)); });
            if (found == words.end()) {
              throw BadValue{fmt::format("unknown value {}; valid values: {}", excerpt(value.text),
                                         description)};
            }
            return static_cast<std::size_t>(found - words.begin());
          },
          {words}};
}

}  // namespace fabricsim::scenarios
