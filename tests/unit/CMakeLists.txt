# These reach the library's internals, and need no GPU.
add_executable(unit_tests arithmetic_test.cpp method_test.cpp planner_test.cpp)
target_include_directories(unit_tests PRIVATE ..)
target_link_libraries(unit_tests PRIVATE cliffless_objects GTest::gtest_main)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)
