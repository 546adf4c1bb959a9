find_package(OpenMP REQUIRED COMPONENTS CXX)
find_library(CLIFFLESS_GMP_LIBRARY gmp REQUIRED)
find_path(CLIFFLESS_GMP_INCLUDE_DIR gmpxx.h REQUIRED)

add_library(cliffless_test_support STATIC
  buffer.cpp
  device.cpp
  gemm_case.cpp
  gemm_reference.cpp
  gemm_trial.cpp
  modular_case.cpp
  modular_trial.cpp
  numbers.cpp
  products.cpp
  operand.cpp
  random_case.cpp
  transpose_trial.cpp)
target_include_directories(cliffless_test_support PUBLIC ..)
target_include_directories(cliffless_test_support SYSTEM PUBLIC "${CLIFFLESS_GMP_INCLUDE_DIR}")
target_link_libraries(cliffless_test_support
  PUBLIC cliffless::cliffless GTest::gtest OpenMP::OpenMP_CXX "${CLIFFLESS_GMP_LIBRARY}")
if(CLIFFLESS_WITH_CUDA)
  target_compile_definitions(cliffless_test_support PUBLIC CLIFFLESS_TEST_CUDA)
  target_link_libraries(cliffless_test_support PUBLIC CUDA::cudart_static)
endif()
