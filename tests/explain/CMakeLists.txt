find_package(nlohmann_json REQUIRED)

add_executable(explain_tests command_test.cpp gpu_test.cpp rules_test.cpp trace_test.cpp)
target_include_directories(explain_tests PRIVATE ..)
target_compile_definitions(explain_tests PRIVATE CLIFFLESS_TRACES="${CMAKE_CURRENT_SOURCE_DIR}/traces")
target_link_libraries(explain_tests
  PRIVATE cliffless_tools cliffless::cliffless nlohmann_json::nlohmann_json GTest::gtest_main)
add_dependencies(explain_tests cliffless_cli)
gtest_discover_tests(explain_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

if(TARGET cliffless_collector)
  add_subdirectory(stand_ins)
  add_dependencies(explain_tests explain_client)
endif()
if(TARGET cliffless_collector AND TARGET CUDA::cublas)
  add_subdirectory(specimens)
  add_dependencies(explain_tests explain_specimens)
endif()
