find_package(OpenMP REQUIRED COMPONENTS CXX)

add_library(cliffless_test_support STATIC
  buffer.cpp
  device.cpp
  gemm_case.cpp
  gemm_reference.cpp
  gemm_trial.cpp
  operand.cpp
  random_case.cpp
  transpose_trial.cpp)
target_include_directories(cliffless_test_support PUBLIC ..)
target_link_libraries(cliffless_test_support
  PUBLIC cliffless::cliffless GTest::gtest OpenMP::OpenMP_CXX)
if(CLIFFLESS_WITH_CUDA)
  target_compile_definitions(cliffless_test_support PUBLIC CLIFFLESS_TEST_CUDA)
  target_link_libraries(cliffless_test_support PUBLIC CUDA::cudart_static)
endif()
