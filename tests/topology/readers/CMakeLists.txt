fabricsim_test(wiring_file_tests
  SOURCES cabling_test.cpp formats_test.cpp
  LIBRARIES fabricsim_topology)
