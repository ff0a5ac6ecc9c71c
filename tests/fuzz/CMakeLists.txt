add_library(fuzzed_parsers fuzzer.cpp parsers.cpp)
fabricsim_settings(fuzzed_parsers)
target_link_libraries(fuzzed_parsers PUBLIC test_support)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")  # The fuzz preset.
  add_executable(fabricsim_fuzzer $<TARGET_OBJECTS:fuzzed_parsers>)
  target_link_libraries(fabricsim_fuzzer PRIVATE test_support)
  target_link_options(fabricsim_fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(fabricsim_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
