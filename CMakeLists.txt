cmake_minimum_required(VERSION 3.25)
project(coalcheck VERSION 0.3.0 DESCRIPTION "Finds the memory accesses of CUDA kernels that cost time" LANGUAGES CXX)

option(COALCHECK_TESTS "Build the tests" ON)
option(COALCHECK_UNITY "Compile each folder of src as one unit" ON)
option(COALCHECK_WERROR "Treat compiler warnings as errors" OFF)
option(COALCHECK_INSTALL_DEPENDENCIES "Install missing dependencies into .deps/" ON)
option(COALCHECK_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(COALCHECK_FUZZ "Link the fuzz targets with libFuzzer, as scripts/fuzz does" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(Dependencies)
include(Targets)

add_subdirectory(src)
include(Packaging)

if(COALCHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
