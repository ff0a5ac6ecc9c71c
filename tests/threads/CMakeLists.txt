# ThreadSanitizer must see only the code that runs on threads. So this program has its own copy of
# that, whose symbols take precedence, and takes the rest from the ordinary libraries.
# Only the tsan presets build and run it.
if(CMAKE_BUILD_TYPE STREQUAL Debug)
  return()  # The debug preset's sanitizers exclude this one.
endif()

function(sources_of library result)
  get_target_property(sources ${library} SOURCES)
  get_target_property(folder ${library} SOURCE_DIR)
  list(FILTER sources EXCLUDE REGEX "^traces/")
  list(TRANSFORM sources PREPEND ${folder}/)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
sources_of(fabricsim_sim sim_sources)
sources_of(fabricsim_traffic traffic_sources)
set(test_source ../validation/threads_test.cpp)

add_executable(thread_tests EXCLUDE_FROM_ALL ${sim_sources} ${traffic_sources} ${test_source})
fabricsim_settings(thread_tests)
set_source_files_properties(${traffic_sources} ${test_source} PROPERTIES UNITY_GROUP traffic)
target_compile_options(thread_tests PRIVATE -g1 -fsanitize=thread)
target_link_options(thread_tests PRIVATE -fsanitize=thread LINKER:--allow-multiple-definition)
target_link_libraries(thread_tests PRIVATE test_support GTest::gtest_main)

add_test(NAME thread_tests COMMAND thread_tests CONFIGURATIONS tsan)
set_tests_properties(thread_tests PROPERTIES LABELS tsan ENVIRONMENT TSAN_OPTIONS=halt_on_error=1)
