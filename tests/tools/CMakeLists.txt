find_package(nlohmann_json REQUIRED)

add_executable(tool_tests bench_test.cpp command_test.cpp lists_test.cpp report_test.cpp
               powmod_bench_test.cpp powmod_command_test.cpp)
target_link_libraries(tool_tests
  PRIVATE cliffless_tools cliffless::cliffless nlohmann_json::nlohmann_json GTest::gtest_main)
add_dependencies(tool_tests cliffless_cli)
gtest_discover_tests(tool_tests DISCOVERY_MODE PRE_TEST)
