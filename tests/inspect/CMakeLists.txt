find_package(nlohmann_json REQUIRED)
# The samples need nvcc, but the parser does not: so it is also tested with the sanitizers.
find_package(CUDAToolkit QUIET)

add_executable(inspect_tests command_test.cpp damage_test.cpp mix_test.cpp occupancy_test.cpp)
target_include_directories(inspect_tests PRIVATE ..)
target_link_libraries(inspect_tests
  PRIVATE cliffless_findings nlohmann_json::nlohmann_json GTest::gtest_main)
add_dependencies(inspect_tests cliffless_cli)
gtest_discover_tests(inspect_tests DISCOVERY_MODE PRE_TEST)

if(CUDAToolkit_NVCC_EXECUTABLE)
  set(samples "${PROJECT_BINARY_DIR}/samples")
  add_custom_command(OUTPUT "${samples}/made" DEPENDS make_samples kernels.cu
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/make_samples" "${CUDAToolkit_NVCC_EXECUTABLE}" "${samples}")
  target_sources(inspect_tests PRIVATE "${samples}/made")
  target_include_directories(inspect_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(inspect_tests PRIVATE CLIFFLESS_SAMPLES="${samples}")
endif()
