add_library(test_support process.cpp scenario_text.cpp thread_ranks.cpp)
fabricsim_settings(test_support)
target_compile_definitions(test_support PUBLIC
  FABRICSIM_PROGRAM="${PROJECT_BINARY_DIR}/fabricsim"
  FABRICSIM_EXAMPLES="${PROJECT_SOURCE_DIR}/scenarios/examples")
target_link_libraries(test_support PUBLIC fabricsim_scenarios)
