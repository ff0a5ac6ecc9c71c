fabricsim_test(model_tests
  SOURCES congestion_test.cpp failures_test.cpp recovery_test.cpp switch_test.cpp
  LIBRARIES test_support)
