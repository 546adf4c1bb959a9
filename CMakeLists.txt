cmake_minimum_required(VERSION 3.22)
project(cliffless VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "GPU kernels without performance cliffs")

set(CLIFFLESS_CUDA AUTO CACHE STRING "Build the CUDA back end: ON, OFF, or AUTO (if nvcc is found)")
option(CLIFFLESS_BUILD_TOOLS "Build the cliffless command and the drop-in" ${PROJECT_IS_TOP_LEVEL})
option(CLIFFLESS_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(CLIFFLESS_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CLIFFLESS_STRICT "Treat warnings and register spills as errors" OFF)
option(CLIFFLESS_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Cuda.cmake)
include(cmake/CompileOptions.cmake)

if(CLIFFLESS_BUILD_TESTS)
  enable_testing()
endif()

add_subdirectory(src)
# CMake cannot ask C++20 of an including project that is in C alone.
set_property(TARGET cliffless
             PROPERTY INTERFACE_COMPILE_FEATURES "$<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>")
if(CLIFFLESS_STRICT)
  target_compile_options(cliffless_objects PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills,--warning-as-error>")
endif()
if(CLIFFLESS_BUILD_TOOLS AND CLIFFLESS_WITH_CUDA)
  add_subdirectory(dropin)
endif()
if(CLIFFLESS_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
if(CLIFFLESS_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(CLIFFLESS_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(CLIFFLESS_BUILD_TESTS AND CLIFFLESS_BUILD_TOOLS AND CLIFFLESS_WITH_CUDA)
  add_subdirectory(benchmarks)
endif()
include(cmake/Install.cmake)
