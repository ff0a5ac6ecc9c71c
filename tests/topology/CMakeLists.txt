fabricsim_test(topology_tests
  SOURCES design_test.cpp routing_test.cpp
  LIBRARIES fabricsim_topology)
add_subdirectory(readers)
