// A row that changes, or a target that is newly missed, fails here until the page shows it.
#include <gtest/gtest.h>

#include "tests/support/process.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {
namespace {

using ValidationTable = ::testing::TestWithParam<std::size_t>;

TEST_P(ValidationTable, MeetsItsTargetsAndStandsInTheManual) {
  const std::string page = testing::read_file(FABRICSIM_SOURCE_DIR "/docs/validation.md");
  const Rows rows = groups()[GetParam()].measure();
  ASSERT_FALSE(rows.empty());
  for (const Row& row : rows) {
    EXPECT_TRUE(row.met) << row.markdown();
    EXPECT_TRUE(page.find(row.markdown()) != std::string::npos)
        << "not in docs/validation.md: " << row.markdown();
  }
}

INSTANTIATE_TEST_SUITE_P(Groups, ValidationTable, ::testing::Range(std::size_t{0}, groups().size()),
                         [](const auto& each) { return std::string{groups()[each.param].name}; });

}  // namespace
}  // namespace fabricsim::validation
