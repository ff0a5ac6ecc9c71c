add_library(fabricsim_topology
  builder.cpp
  cabling_csv.cpp
  census.cpp
  design.cpp
  destination_paths.cpp
  edge_colouring.cpp
  fabric.cpp
  failures.cpp
  graph_files.cpp
  job_reach.cpp
  miswiring.cpp
  routing.cpp
  sizing.cpp
  slurm_conf.cpp
  static_paths.cpp
  traffic_plan.cpp)
fabricsim_settings(fabricsim_topology)
target_link_libraries(fabricsim_topology PUBLIC fabricsim_sim fabricsim_input)

# They compile apart: after Boost's adjacency_list, its disjoint_sets no longer does.
set(readers
  readers/assembly.cpp
  readers/cable_table.cpp
  readers/csv.cpp
  readers/htsim.cpp
  readers/ibnetdiscover.cpp
  readers/nics.cpp
  readers/ns3.cpp
  readers/planes.cpp
  readers/read_wiring.cpp
  readers/roles.cpp
  readers/survey.cpp
  readers/tiers.cpp
  readers/values.cpp)
target_sources(fabricsim_topology PRIVATE ${readers})
set_source_files_properties(${readers} PROPERTIES UNITY_GROUP UnifiedSourceOfReaders)
