fabricsim_test(scenarios_tests
  SOURCES reading_test.cpp refusals_test.cpp
  LIBRARIES test_support)
