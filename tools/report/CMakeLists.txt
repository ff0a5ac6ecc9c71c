# The library fabricsim_page defines the two strings that page.h declares. They hold page/, bundled
# with its libraries from npm, or are empty if FABRICSIM_REPORT_PAGE is off. No other target depends
# on that option, so changing it recompiles one file.
set(FABRICSIM_NODE_MODULES "" CACHE PATH
    "A node_modules folder that `npm ci --omit=dev` has filled, for a build without the network")

if(NOT FABRICSIM_REPORT_PAGE)
  add_library(fabricsim_page no_page.cpp)
  fabricsim_settings(fabricsim_page)
  target_link_libraries(fabricsim_page PRIVATE nlohmann_json::nlohmann_json)
  return()
endif()

# A Node.js that an earlier configuration found may have been removed since.
if(NOT EXISTS "${NODE_PROGRAM}")
  unset(NODE_PROGRAM CACHE)
endif()
find_program(NODE_PROGRAM NAMES node nodejs NO_CMAKE_SYSTEM_PATH)
if(NOT NODE_PROGRAM)
  message(FATAL_ERROR
    "The page of `fabricsim report` needs Node.js 18.18 or later, and there is none on the PATH. "
    "Install it, or configure with -DFABRICSIM_REPORT_PAGE=OFF to build everything else.")
endif()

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

# The generated file is compiled without fabricsim_settings, so that clang-tidy skips it.
add_library(fabricsim_page ${CMAKE_CURRENT_BINARY_DIR}/page_text.cpp)
target_compile_features(fabricsim_page PRIVATE cxx_std_20)
set_target_properties(fabricsim_page PROPERTIES UNITY_BUILD OFF)
