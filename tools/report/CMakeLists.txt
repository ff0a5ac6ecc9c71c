# Bundles page/ with its libraries from npm, and makes the result a library of two strings.
set(FABRICSIM_NODE_MODULES "" CACHE PATH
    "A node_modules folder that `npm ci --omit=dev` has filled, for a build without the network")
find_program(NODE_PROGRAM NAMES node nodejs REQUIRED)

if(FABRICSIM_NODE_MODULES)
  set(modules ${FABRICSIM_NODE_MODULES})
  if(NOT EXISTS ${modules}/@observablehq/plot/package.json)
    message(FATAL_ERROR "FABRICSIM_NODE_MODULES: ${modules} lacks the packages of tools/package.json")
  endif()
else()
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/node_modules)
  set(installed installed.stamp)
  add_custom_command(OUTPUT ${installed}
    COMMAND ${CMAKE_COMMAND} -DPACKAGE_FOLDER=${PROJECT_SOURCE_DIR}/tools
            -P ${CMAKE_CURRENT_SOURCE_DIR}/install_modules.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${installed}
    DEPENDS install_modules.cmake ${PROJECT_SOURCE_DIR}/tools/package-lock.json
    COMMENT "Fetching the report's libraries with npm"
    VERBATIM)
endif()

file(GLOB page_sources CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT page_text.cpp
  COMMAND ${NODE_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/bundle.js ${modules} page_text.cpp
  DEPENDS bundle.js ${page_sources} ${installed}
  VERBATIM)

# Without fabricsim_settings, so that no linter reads it.
add_library(fabricsim_page ${CMAKE_CURRENT_BINARY_DIR}/page_text.cpp)
target_compile_features(fabricsim_page PRIVATE cxx_std_20)
set_target_properties(fabricsim_page PROPERTIES UNITY_BUILD OFF)
