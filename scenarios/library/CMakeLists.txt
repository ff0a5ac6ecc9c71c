add_library(fabricsim_library fabricsim.cpp)
add_library(fabricsim::fabricsim ALIAS fabricsim_library)
fabricsim_settings(fabricsim_library)
set_target_properties(fabricsim_library PROPERTIES EXPORT_NAME fabricsim OUTPUT_NAME fabricsim)
target_sources(fabricsim_library PUBLIC FILE_SET HEADERS FILES fabricsim/fabricsim.h)
target_link_libraries(fabricsim_library PRIVATE fabricsim_scenarios)

if(FABRICSIM_INSTALL)
  set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fabricsim)
  install(TARGETS fabricsim_library EXPORT fabricsim-targets FILE_SET HEADERS)
  install(TARGETS fabricsim_input fabricsim_sim fabricsim_topology fabricsim_traffic
                  fabricsim_scenarios EXPORT fabricsim-targets)
  install(EXPORT fabricsim-targets NAMESPACE fabricsim:: DESTINATION ${package_folder})
  include(CMakePackageConfigHelpers)
  write_basic_package_version_file(fabricsim-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES fabricsim-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/fabricsim-config-version.cmake
          DESTINATION ${package_folder})
endif()
