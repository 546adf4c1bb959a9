# A program without the sanitizers cannot load a library with them.
if(NOT CLIFFLESS_SANITIZE)
  add_test(NAME consumer.installed
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" installed "${PROJECT_BINARY_DIR}")
endif()
