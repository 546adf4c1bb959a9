# These reach the library's internals, and need no GPU.
add_executable(unit_tests
  arithmetic_test.cpp direct_plan_test.cpp general_plan_test.cpp method_test.cpp
  modular_plan_test.cpp modular_test.cpp packing_test.cpp planner_test.cpp
  ../support/modular_case.cpp ../support/numbers.cpp)
# The host's warp passes vectors wider than any register, but only within one file.
set_source_files_properties(modular_test.cpp PROPERTIES COMPILE_OPTIONS -Wno-psabi)
target_include_directories(unit_tests PRIVATE ..)
target_include_directories(unit_tests SYSTEM PRIVATE "${CLIFFLESS_GMP_INCLUDE_DIR}")
target_link_libraries(unit_tests PRIVATE cliffless_objects GTest::gtest_main "${CLIFFLESS_GMP_LIBRARY}")
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)
