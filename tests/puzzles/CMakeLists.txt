add_executable(puzzle_tests puzzles_test.cpp)
target_include_directories(puzzle_tests PRIVATE "${PROJECT_SOURCE_DIR}/examples/puzzles")
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
target_link_libraries(puzzle_tests PRIVATE cliffless::cliffless GTest::gtest_main OpenSSL::Crypto)
gtest_discover_tests(puzzle_tests DISCOVERY_MODE PRE_TEST)

foreach(name matmul tiny_products gemv transpose powmod)
  add_test(NAME puzzle.${name}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/without_gpu" $<TARGET_FILE:puzzle_${name}>)
endforeach()
