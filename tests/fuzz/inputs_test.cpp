// Replays the fuzzer's seeds, and the inputs with which it has found faults. A file must be
// accepted if its name begins with "good", and refused if it begins with "bad".
#include <gmock/gmock.h>

#include "sim/base/input_error.h"
#include "tests/fuzz/parsers.h"

namespace fabricsim::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// Returns the parser's error message, or an empty string if it accepts the input.
std::string error_from(const Parser& parser, const std::string& input) {
  try {
    parser(Scratch{}, input);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST(Parsers, ReadTheGoodInputsAndRefuseTheBadInOneLine) {
  const std::filesystem::path inputs{FABRICSIM_SOURCE_DIR "/tests/fuzz/inputs"};
  for (const auto& [name, parser] : parsers()) {
    for (const auto& file : std::filesystem::directory_iterator{inputs / name}) {
      const std::string error_text = error_from(parser, read_file(file));
      EXPECT_EQ(error_text.empty(), file.path().filename().string().starts_with("good"))
          << file << error_text;
      EXPECT_THAT(error_text, Not(HasSubstr("\n"))) << file;
    }
  }
}

}  // namespace
}  // namespace fabricsim::testing
