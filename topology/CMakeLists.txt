add_library(fabricsim_topology
  aggregation.cpp
  checks/census.cpp
  checks/miswiring.cpp
  design/builder.cpp
  design/design.cpp
  design/sizing.cpp
  fabric.cpp
  routing/destination_paths.cpp
  routing/edge_colouring.cpp
  routing/failures.cpp
  routing/job_reach.cpp
  routing/routing.cpp
  routing/static_paths.cpp
  routing/traffic_plan.cpp
  writers/cabling_csv.cpp
  writers/graph_files.cpp
  writers/slurm_conf.cpp)
fabricsim_settings(fabricsim_topology)
target_link_libraries(fabricsim_topology PUBLIC fabricsim_sim fabricsim_input)

# The readers are a unity group of their own, because Boost's disjoint_sets does not compile after
# its adjacency_list.
set(readers
  readers/assembly.cpp
  readers/cable_table.cpp
  readers/csv.cpp
  readers/host_list.cpp
  readers/htsim.cpp
  readers/ibnetdiscover.cpp
  readers/inventory.cpp
  readers/nics.cpp
  readers/ns3.cpp
  readers/planes.cpp
  readers/read_wiring.cpp
  readers/roles.cpp
  readers/slurm.cpp
  readers/slurm_tree.cpp
  readers/tiers.cpp
  readers/values.cpp)
target_sources(fabricsim_topology PRIVATE ${readers})
set_source_files_properties(${readers} PROPERTIES UNITY_GROUP UnifiedSourceOfReaders)
