add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers)
foreach(way installed package)
  add_test(NAME install.${way}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install ${way} ${PROJECT_BINARY_DIR})
  set_tests_properties(install.${way} PROPERTIES LABELS full-size)
endforeach()

fabricsim_node_test(manual full-size)
