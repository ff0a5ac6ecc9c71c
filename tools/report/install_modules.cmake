# Installs the packages that the lock file in PACKAGE_FOLDER pins, into the working directory.
file(COPY ${PACKAGE_FOLDER}/package.json ${PACKAGE_FOLDER}/package-lock.json DESTINATION .)
execute_process(
  COMMAND npm ci --omit=dev --ignore-scripts --no-audit --no-fund --no-update-notifier
          --prefer-offline --fetch-retries=1 --fetch-timeout=60000 --loglevel=error
  RESULT_VARIABLE status OUTPUT_QUIET)
# npm writes .package-lock.json last, so only a complete installation has it.
if(NOT status EQUAL 0 OR NOT EXISTS ${CMAKE_CURRENT_BINARY_DIR}/node_modules/.package-lock.json)
  message(FATAL_ERROR
    "npm is missing, or could not fetch the report's libraries. On a like machine with a network, "
    "run `npm ci --omit=dev` in tools/. Copy its node_modules here, and configure with "
    "-DFABRICSIM_NODE_MODULES=/path/to/node_modules. Or configure with -DFABRICSIM_REPORT_PAGE=OFF "
    "to build everything but the report's page.")
endif()
