add_library(fabricsim_traffic
  ideal_time.cpp
  placement.cpp
  plain_flows.cpp
  ring_allreduce.cpp
  ring_schedule.cpp
  rings.cpp
  training_job.cpp)
fabricsim_settings(fabricsim_traffic)
target_link_libraries(fabricsim_traffic PUBLIC fabricsim_sim)
