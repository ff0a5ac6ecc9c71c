find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# fabricsim_test(NAME SOURCES ... LIBRARIES ... [LABEL full-size])
# Tests labelled full-size are too long to run under the sanitizers.
function(fabricsim_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;LIBRARIES")
  if(NOT arg_LABEL)
    set(arg_LABEL quick)
  endif()
  add_executable(${name} ${arg_SOURCES})
  fabricsim_settings(${name})
  target_compile_definitions(${name} PRIVATE FABRICSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main rapidcheck)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" LABELS "${arg_LABEL}")
endfunction()

foreach(folder support sim topology traffic scenarios model tools validation benchmarks)
  add_subdirectory(${folder})
endforeach()
