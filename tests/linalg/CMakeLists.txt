find_package(GTest REQUIRED)

add_library(linalg_test_objects OBJECT accuracy_test.cpp layouts_test.cpp place.cpp
                                       ../support/buffer.cpp ../support/device.cpp)
target_include_directories(linalg_test_objects PUBLIC .. "${PROJECT_SOURCE_DIR}/include"
                                               PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(linalg_test_objects PUBLIC GTest::gtest_main "${CLIFFLESS_OPENBLAS_LIBRARY}")
if(CLIFFLESS_WITH_CUDA)
  target_compile_definitions(linalg_test_objects PUBLIC CLIFFLESS_TEST_CUDA)
  target_link_libraries(linalg_test_objects PUBLIC CUDA::cudart_static)
endif()

# add_linalg_tests(PLACE LIBRARY [SOURCE...])
function(add_linalg_tests place library)
  add_executable(linalg_${place}_tests on_${place}.cpp ${ARGN})
  target_link_libraries(linalg_${place}_tests PRIVATE linalg_test_objects ${library})
  add_test(NAME linalg/${place} COMMAND linalg_${place}_tests)
  set_tests_properties(linalg/${place} PROPERTIES SKIP_REGULAR_EXPRESSION "\\[  PASSED  \\] 0 tests")
endfunction()

add_linalg_tests(cpu cliffless::cliffless arguments_test.cpp)
add_linalg_tests(emulator cliffless_objects host_block.cpp)
# Unrolled and inlined, the kernels would take minutes to compile.
set_source_files_properties(on_emulator.cpp PROPERTIES COMPILE_OPTIONS -O1)
if(CLIFFLESS_WITH_CUDA)
  add_linalg_tests(cuda cliffless::cliffless)
endif()
