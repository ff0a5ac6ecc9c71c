// Replaces the output of bundle.js in a build with FABRICSIM_REPORT_PAGE=OFF.
#include "tools/report/page.h"

namespace fabricsim::tools {

const std::string_view kPageBeforeData;
const std::string_view kPageAfterData;

}  // namespace fabricsim::tools
