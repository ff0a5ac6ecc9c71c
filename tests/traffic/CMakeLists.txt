fabricsim_test(traffic_tests
  SOURCES ring_test.cpp
  LIBRARIES fabricsim_traffic)
