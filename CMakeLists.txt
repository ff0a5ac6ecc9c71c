cmake_minimum_required(VERSION 3.25)
# FindHDF5 needs the C language.
project(fabricsim VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A packet-level simulator of GPU-cluster networks")

option(FABRICSIM_PROGRAM "Build the program, and not the library alone" ${PROJECT_IS_TOP_LEVEL})
option(FABRICSIM_TESTS "Build the tests and benchmarks, which need the program" ${FABRICSIM_PROGRAM})
option(FABRICSIM_REPORT_PAGE "Build the HTML page of `fabricsim report`, which needs Node.js" ON)
option(FABRICSIM_MPI "Let a run be spread over ranks, if an MPI is installed" ON)
option(FABRICSIM_INSTALL "Generate the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(FABRICSIM_UNITY "Compile each target as one file, which is several times faster" ON)
option(FABRICSIM_WERROR "Treat warnings as errors" OFF)

set(BUILD_SHARED_LIBS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_UNITY_BUILD ${FABRICSIM_UNITY})
set(FABRICSIM_OPTIMISATION -O2)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
include(GNUInstallDirs)

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
# Newer releases need their own package file, which Debian 12's lacks.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
if(FABRICSIM_PROGRAM)
  find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
  find_package(HDF5 REQUIRED COMPONENTS C HL)
  find_package(spdlog REQUIRED)
  if(FABRICSIM_MPI)
    find_package(MPI COMPONENTS C)
  endif()
endif()

function(fabricsim_settings target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:Boost::headers>)
  target_compile_definitions(${target} PRIVATE BOOST_ALLOW_DEPRECATED_HEADERS
                             FABRICSIM_VERSION="${PROJECT_VERSION}")
  # Fused multiply-adds round differently, and digests must not depend on the processor.
  target_compile_options(${target} PRIVATE -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow
                         $<$<BOOL:${FABRICSIM_WERROR}>:-Werror>)
  # g++ 12 sees overlapping copies in std::string's operator+ where there are none.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  # Only the simulator repays the time that -O3 takes to compile.
  if(NOT target STREQUAL fabricsim_sim)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${FABRICSIM_OPTIMISATION}>)
  endif()
  # Clang's analyzer follows included sources only under this name.
  get_target_property(sources ${target} SOURCES)
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP UnifiedSource)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# Writes generated/NAME_headers.h, which includes every header in a folder called NAME. So a new
# scheme or algorithm needs only its file, and its name in that folder's all.h.
function(fabricsim_include_all folder)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.h)
  list(FILTER headers EXCLUDE REGEX "/all[.]h$")
  list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"\n")
  list(JOIN headers "" includes)
  cmake_path(GET folder FILENAME name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}_headers.h CONTENT "${includes}")
endfunction()

# Each folder is one library, and may use only those before it (docs/internals/architecture.md).
add_subdirectory(sim)
add_subdirectory(topology)
add_subdirectory(traffic)
add_subdirectory(scenarios)
if(FABRICSIM_PROGRAM)
  add_subdirectory(tools)
endif()

if(FABRICSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
