find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

# The library's code, apart from the shared library so that unit tests can reach its internals.
add_library(cliffless_objects OBJECT
  api/boundary.cpp
  api/context.cpp
  api/gemm_problem.cpp
  api/measure.cpp
  api/modular_problem.cpp
  api/operands.cpp
  api/operations.cpp
  api/transpose_problem.cpp
  api/view_checks.cpp
  measure/ceilings.cpp
  measure/cpu_probe.cpp
  measure/method.cpp
  plan/bank_conflicts.cpp
  plan/box.cpp
  plan/cache.cpp
  plan/cublas_calls.cpp
  plan/cublas_time.cpp
  plan/direct.cpp
  plan/gemm.cpp
  plan/gemv.cpp
  plan/general.cpp
  plan/general_choice.cpp
  plan/modular.cpp
  plan/modular_problem.cpp
  plan/packing.cpp
  plan/problem.cpp
  plan/skinny.cpp
  plan/skinny_choice.cpp
  plan/split.cpp
  plan/staged.cpp
  plan/staged_choice.cpp
  plan/staging.cpp
  plan/tiling.cpp
  plan/transpose.cpp
  plan/warpgroups.cpp
  plan/wins.cpp)
target_include_directories(cliffless_objects PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(cliffless_objects PRIVATE CLIFFLESS_VERSION="${PROJECT_VERSION}")
target_link_libraries(cliffless_objects
  PUBLIC ${CLIFFLESS_FMT} OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(cpu)
if(CLIFFLESS_WITH_CUDA)
  add_subdirectory(cuda)
else()
  target_sources(cliffless_objects PRIVATE cuda/absent.cpp)
endif()

add_library(cliffless SHARED)
add_library(cliffless::cliffless ALIAS cliffless)
target_link_libraries(cliffless PRIVATE cliffless_objects)
target_include_directories(cliffless PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(cliffless INTERFACE cxx_std_20)
# The static CUDA runtime inside must never stand in for the caller's own copy.
target_link_options(cliffless PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(cliffless PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
