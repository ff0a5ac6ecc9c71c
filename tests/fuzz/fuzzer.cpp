// libFuzzer's entry point, for the parser that the environment variable PARSER names. `tools/fuzz`
// runs it.
#include <cstdint>
#include <cstdlib>

#include "sim/base/input_error.h"
#include "tests/fuzz/parsers.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  namespace testing = fabricsim::testing;
  static const char* const name = std::getenv("PARSER");
  static const testing::Parser& parser = testing::parsers().at(name == nullptr ? "" : name);
  static const testing::Scratch folder;
  try {
    parser(folder, {bytes, bytes + size});
  } catch (const fabricsim::InputError& error) {
    if (std::string_view{error.what()}.find('\n') != std::string_view::npos) throw;
  }
  return 0;
}
