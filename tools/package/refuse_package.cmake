# cpack reads this file first in a build with FABRICSIM_REPORT_PAGE=OFF.
message(FATAL_ERROR
  "A package must include the page of `fabricsim report`, and this build has none. "
  "Configure with -DFABRICSIM_REPORT_PAGE=ON, which needs Node.js, and build again.")
