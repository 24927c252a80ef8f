cmake_minimum_required(VERSION 3.21)
project(kernfit VERSION 0.3.0 LANGUAGES C
        DESCRIPTION "Tells whether a GPU binary will run on a GPU and driver")

include(CMakeDependentOption)
option(KERNFIT_LIBC_ONLY "Build libkernfit without zstd and LZ4" OFF)
cmake_dependent_option(KERNFIT_BUILD_COMMAND "Build libkernfit-scan and the kernfit command"
  ${PROJECT_IS_TOP_LEVEL} "NOT WIN32 OR KERNFIT_LIBRARIES;NOT KERNFIT_LIBC_ONLY" OFF)
set(KERNFIT_INSTALL AUTO CACHE STRING "Add install rules: ON, OFF, or AUTO for all at the top level and else what is passed on")
option(KERNFIT_BUILD_TESTS "Build the tests" OFF)
option(KERNFIT_FUZZ "Build the fuzz targets with libFuzzer; see make fuzz" OFF)
option(KERNFIT_WERROR "Treat warnings as errors" OFF)
set(KERNFIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

if(KERNFIT_BUILD_COMMAND)
  enable_language(CXX) # for the TOML library alone
endif()

set(kernfit_is_on_demand OFF)
if(NOT PROJECT_IS_TOP_LEVEL AND (KERNFIT_INSTALL STREQUAL "AUTO" OR NOT KERNFIT_INSTALL))
  set(kernfit_is_on_demand ON)
endif()

include(cmake/Data.cmake)
file(GLOB data_files CONFIGURE_DEPENDS data/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${data_files})
foreach(data_file ${data_files})
  kernfit_compile_data(${data_file} ${kernfit_BINARY_DIR}/data)
endforeach()

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Libraries.cmake)

if(KERNFIT_BUILD_COMMAND)
  include(cmake/Command.cmake)
endif()

include(cmake/KernfitCheck.cmake)

if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  include(cmake/Wheel.cmake)
elseif(kernfit_is_on_demand)
  include(cmake/Subproject.cmake)
elseif(KERNFIT_INSTALL)
  set(kernfit_installed kernfit_shared kernfit_static kernfit_tune)
  include(cmake/Install.cmake)
  if(KERNFIT_BUILD_COMMAND AND PROJECT_IS_TOP_LEVEL)
    include(cmake/Packages.cmake)
  endif()
endif()

if(KERNFIT_BUILD_COMMAND AND (KERNFIT_BUILD_TESTS OR KERNFIT_FUZZ))
  add_subdirectory(fuzz)
endif()

if(KERNFIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
