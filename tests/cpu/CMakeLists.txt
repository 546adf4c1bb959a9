find_package(GTest REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(cpu_tests kernels_test.cpp threads_test.cpp)
target_include_directories(cpu_tests SYSTEM PRIVATE "${CLIFFLESS_OPENBLAS_INCLUDE_DIR}")
target_link_libraries(cpu_tests PRIVATE
  cliffless::cliffless GTest::gtest_main OpenMP::OpenMP_CXX "${CLIFFLESS_OPENBLAS_LIBRARY}")
add_test(NAME cpu COMMAND cpu_tests)
