// A target that is newly missed fails here, and so does a row that differs from the manual.
#include <gtest/gtest.h>

#include "tests/support/process.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {
namespace {

using ValidationTable = ::testing::TestWithParam<std::size_t>;

TEST_P(ValidationTable, MeetsItsTargetsAndStandsInTheManual) {
  const std::string page = testing::read_file(FABRICSIM_SOURCE_DIR "/docs/model/validation.md");
  const Group& group = groups()[GetParam()];
  const Rows rows = group.measure();
  ASSERT_FALSE(rows.empty());
  for (const Row& row : rows) {
    EXPECT_NE(row.met, row.is_known_miss)
        << (row.met ? "is now met, so take its known_miss away: " : "") << row.markdown();
    EXPECT_TRUE(page.find(row.markdown()) != std::string::npos)
        << "not in docs/model/validation.md: " << row.markdown();
  }
}

std::vector<std::size_t> groups_for(Group::Check check) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < groups().size(); ++place) {
    if (groups()[place].check == check) places.push_back(place);
  }
  return places;
}

std::string name_of_group(const ::testing::TestParamInfo<std::size_t>& each) {
  return std::string{groups()[each.param].name};
}

// CMakePresets.json and tools/check pick them by these names.
INSTANTIATE_TEST_SUITE_P(Groups, ValidationTable,
                         ::testing::ValuesIn(groups_for(Group::Check::quick)), name_of_group);
INSTANTIATE_TEST_SUITE_P(SlowGroups, ValidationTable,
                         ::testing::ValuesIn(groups_for(Group::Check::slow)), name_of_group);
INSTANTIATE_TEST_SUITE_P(LongGroups, ValidationTable,
                         ::testing::ValuesIn(groups_for(Group::Check::thorough)), name_of_group);

}  // namespace
}  // namespace fabricsim::validation
