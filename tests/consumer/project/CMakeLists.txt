# Someone else's project, in C or in C++, that knows nothing of CUDA.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES ${LANGUAGE})

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(cliffless GIT_REPOSITORY "${REPOSITORY}" GIT_TAG "${COMMIT}")
  FetchContent_MakeAvailable(cliffless)
else()
  find_package(cliffless 0.1 REQUIRED)
endif()

if(LANGUAGE STREQUAL "C")
  add_executable(consumer main.c)
else()
  add_executable(consumer main.cpp)
endif()
target_compile_options(consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(consumer PRIVATE cliffless::cliffless)
