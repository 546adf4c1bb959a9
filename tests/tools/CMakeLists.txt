find_package(nlohmann_json REQUIRED)

add_executable(tool_tests bench_test.cpp command_test.cpp hunt_test.cpp lists_test.cpp
               modular_bench_test.cpp powmod_command_test.cpp report_test.cpp results_test.cpp
               shapes_test.cpp)
set_source_files_properties(results_test.cpp PROPERTIES
  COMPILE_DEFINITIONS CLIFFLESS_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
target_link_libraries(tool_tests
  PRIVATE cliffless_tools cliffless::cliffless nlohmann_json::nlohmann_json GTest::gtest_main)
cliffless_precompile(tool_tests fmt/format.h gtest/gtest.h nlohmann/json.hpp)
add_dependencies(tool_tests cliffless_cli)
gtest_discover_tests(tool_tests DISCOVERY_MODE PRE_TEST)
