cmake_minimum_required(VERSION 3.25)

# The shim is built to LLVM bitcode, so Hone is compiled by the Clang that it links.
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_C_COMPILER clang-22)
  set(CMAKE_CXX_COMPILER clang++-22)
endif()
project(Hone VERSION 0.2.0 LANGUAGES C CXX)

include(cmake/Settings.cmake)
include(cmake/Checked.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

hone_add_folders(src)
add_subdirectory(bench)

include(cmake/Install.cmake)

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  find_package(GTest REQUIRED)
  enable_testing()
  add_subdirectory(tests)
endif()
