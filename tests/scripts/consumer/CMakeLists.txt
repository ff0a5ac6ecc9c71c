# A project of someone else's that uses fabricsim: installed, or fetched from FABRICSIM_URL.
cmake_minimum_required(VERSION 3.25)
project(wirings LANGUAGES CXX)

if(FABRICSIM_URL)
  include(FetchContent)
  FetchContent_Declare(fabricsim GIT_REPOSITORY ${FABRICSIM_URL} GIT_TAG main)
  FetchContent_MakeAvailable(fabricsim)
else()
  find_package(fabricsim 0.1 REQUIRED)
endif()

add_executable(wirings wirings.cpp)
target_link_libraries(wirings PRIVATE fabricsim::fabricsim)
