fabricsim_test(sim_tests
  SOURCES engine_test.cpp model_test.cpp
  LIBRARIES fabricsim_sim)
