add_library(fabricsim_sim
  engine/window_plan.cpp
  format.cpp
  model/cluster.cpp
  model/endpoints.cpp
  record/recorder.cpp
  record/series_recorder.cpp
  results.cpp
  simulate.cpp)
fabricsim_settings(fabricsim_sim)
target_link_libraries(fabricsim_sim PUBLIC fmt::fmt PRIVATE Boost::headers)
