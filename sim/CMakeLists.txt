add_library(fabricsim_sim
  buffers.cpp
  engine/window_plan.cpp
  format.cpp
  model/cluster.cpp
  model/endpoints.cpp
  model/full_cluster.cpp
  model/nic/full_queue_pairs.cpp
  model/nic/sender.cpp
  model/plain_cluster.cpp
  record/diagnosis.cpp
  record/recorder.cpp
  record/series_recorder.cpp
  results.cpp
  simulate.cpp
  subnet.cpp)
fabricsim_settings(fabricsim_sim)
target_link_libraries(fabricsim_sim PUBLIC fmt::fmt PRIVATE Boost::headers)
