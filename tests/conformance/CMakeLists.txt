add_executable(cliffless_conformance
  arguments_test.cpp
  blend_test.cpp
  c_abi_test.cpp
  c_caller.c
  checker_test.cpp
  complex_test.cpp
  context_test.cpp
  cpu_blocks_test.cpp
  epilogue_test.cpp
  gemv_test.cpp
  huge_test.cpp
  log_test.cpp
  main.cpp
  measure_test.cpp
  modular_arguments_test.cpp
  modular_inverses_test.cpp
  modular_large_test.cpp
  modular_layouts_test.cpp
  modular_primes_test.cpp
  modular_products_test.cpp
  modular_values_test.cpp
  modular_vectors_test.cpp
  permute_test.cpp
  random_test.cpp
  reported_test.cpp
  semantics_test.cpp
  shapes_test.cpp
  skinny_test.cpp
  transpose_test.cpp
  types_test.cpp
  view_test.cpp)
if(CLIFFLESS_WITH_CUDA)
  target_sources(cliffless_conformance PRIVATE
    cuda_types_test.cu direct_test.cpp forms_test.cpp general_test.cpp graph_test.cpp
    lifetime_test.cpp modular_cuda_test.cpp own_kernel_test.cu packed_test.cpp precision_test.cpp
    chunked_test.cpp low_rank_test.cpp pressure_test.cpp scratch_test.cpp split_test.cpp staged_test.cpp stream_test.cpp)
endif()
set_source_files_properties(modular_vectors_test.cpp PROPERTIES
  COMPILE_DEFINITIONS CLIFFLESS_USUAL_VECTORS="${PROJECT_SOURCE_DIR}/../shared/vectors")
set_target_properties(cliffless_conformance PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(cliffless_conformance PRIVATE cliffless_test_support)
cliffless_precompile(cliffless_conformance future gtest/gtest.h random)
gtest_discover_tests(cliffless_conformance DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                     PROPERTIES LABELS conformance)
