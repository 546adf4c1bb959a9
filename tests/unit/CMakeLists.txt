# These reach the library's internals, and need no GPU.
add_executable(unit_tests
  arithmetic_test.cpp forms_test.cpp memo_test.cpp
  method_test.cpp modular_jobs_test.cpp modular_plan_test.cpp modular_test.cpp modular_tile_test.cpp
  packing_test.cpp plans_test.cpp profile_test.cpp select_test.cpp transpose_plan_test.cpp
  tuner_test.cpp
  ../support/modular_case.cpp ../support/numbers.cpp ../support/products.cpp)
# The host's warp passes vectors wider than any register, but only within one file.
set_source_files_properties(modular_jobs_test.cpp modular_test.cpp modular_tile_test.cpp
  PROPERTIES COMPILE_OPTIONS -Wno-psabi)
target_include_directories(unit_tests PRIVATE ..)
target_include_directories(unit_tests SYSTEM PRIVATE "${CLIFFLESS_GMP_INCLUDE_DIR}")
target_link_libraries(unit_tests PRIVATE cliffless_objects GTest::gtest_main "${CLIFFLESS_GMP_LIBRARY}")
cliffless_precompile(unit_tests gtest/gtest.h random)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

# Such a call shows as an imported symbol, whose name begins with __cuda_syscall.
if(CLIFFLESS_WITH_CUDA AND CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
  add_library(bulk_load OBJECT EXCLUDE_FROM_ALL bulk_load.cu)  # gives the linter its flags
  target_include_directories(bulk_load PRIVATE "${PROJECT_SOURCE_DIR}/src")
  add_test(NAME BulkLoad.CallsNothingInTheDriver COMMAND sh -c
    "\"$0\" -std=c++20 -arch=sm_120 -cubin -I \"$1\" \"$2\" -o bulk.cubin && ! grep -c __cuda_syscall bulk.cubin"
    "${CMAKE_CUDA_COMPILER}" "${PROJECT_SOURCE_DIR}/src" "${CMAKE_CURRENT_SOURCE_DIR}/bulk_load.cu")
endif()
