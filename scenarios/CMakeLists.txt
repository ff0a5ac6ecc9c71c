foreach(folder profiles examples)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.yaml ${folder}/*.csv)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(${folder} "")
  foreach(path IN LISTS files)
    cmake_path(GET path STEM name)
    cmake_path(GET path EXTENSION ending)
    file(READ ${path} text)
    string(APPEND ${folder} "{\"${name}\", \"${ending}\", R\"file(${text})file\"},\n")
  endforeach()
endforeach()
configure_file(built_in_files.cpp.in built_in_files.cpp @ONLY)

set(model_patterns ${PROJECT_SOURCE_DIR}/scenarios/profiles/*.yaml)
foreach(folder sim topology traffic scenarios tools/store)
  list(APPEND model_patterns ${PROJECT_SOURCE_DIR}/${folder}/*.h ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
endforeach()
file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS ${model_patterns})
add_custom_command(OUTPUT model_version.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DPATTERNS=${model_patterns}"
          -DVERSION=${PROJECT_VERSION} -DOUTPUT=model_version.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/model_version.cmake
  DEPENDS model_version.cmake ${model_sources}
  VERBATIM)

add_library(fabricsim_scenarios
  ${CMAKE_CURRENT_BINARY_DIR}/model_version.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/built_in_files.cpp
  alone.cpp
  document.cpp
  estimates.cpp
  fabrics.cpp
  failures.cpp
  forms.cpp
  hardware.cpp
  identity.cpp
  idle_keys.cpp
  job_keys.cpp
  job_outcome.cpp
  jobs.cpp
  key_table.cpp
  layers.cpp
  memory_limit.cpp
  model_keys.cpp
  model_settings.cpp
  network_keys.cpp
  place_flows.cpp
  place_program.cpp
  profiles.cpp
  quantities.cpp
  reference_page.cpp
  run.cpp
  scenario.cpp
  server_pool.cpp
  step_reuse.cpp
  sweep_plan.cpp
  traffic_keys.cpp
  utilisation.cpp
  warm_up.cpp
  wiring_files.cpp
  workload.cpp
  yaml.cpp)
fabricsim_settings(fabricsim_scenarios)
# These change often, and compile at once.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/model_version.cpp
                            ${CMAKE_CURRENT_BINARY_DIR}/built_in_files.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(fabricsim_scenarios
  PUBLIC fabricsim_topology fabricsim_traffic
  PRIVATE $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

add_subdirectory(library)
