find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

add_subdirectory(binary)
add_subdirectory(findings)
if(CLIFFLESS_WITH_CUDA)
  find_package(Threads REQUIRED)
  add_subdirectory(collector)
endif()

# All but main(), so that tests can reach it. Whoever links this links the library too.
add_library(cliffless_tools STATIC
  bench/gemm_case.cpp
  bench/gemm_cases.cpp
  bench/gemm_data.cpp
  bench/gemm_job.cpp
  bench/hunt.cpp
  bench/hunting_ground.cpp
  bench/job.cpp
  bench/lapack_peer.cpp
  bench/linalg_case.cpp
  bench/linalg_job.cpp
  bench/linalg_samples.cpp
  bench/openblas_peer.cpp
  bench/openssl_peer.cpp
  bench/modular_case.cpp
  bench/modular_data.cpp
  bench/modular_job.cpp
  bench/permute_case.cpp
  bench/transpose_case.cpp
  bench/transpose_job.cpp
  bench/workbench.cpp
  cli/bench.cpp
  cli/console.cpp
  cli/device.cpp
  cli/explain.cpp
  cli/info.cpp
  cli/inspect.cpp
  cli/jobs.cpp
  cli/linalg_cases.cpp
  cli/lists.cpp
  cli/permute_cases.cpp
  cli/powmod.cpp
  cli/modular_cases.cpp
  cli/results.cpp
  cli/run.cpp
  cli/shapes_file.cpp
  cli/tune.cpp
  explain/counter_rules.cpp
  explain/counters.cpp
  explain/explanation.cpp
  explain/host_rules.cpp
  explain/jit_rules.cpp
  explain/kernel_rules.cpp
  explain/launch_rules.cpp
  explain/library_rules.cpp
  explain/profile.cpp
  explain/source.cpp
  explain/timed_work.cpp
  explain/timeline.cpp
  explain/timing_rules.cpp
  explain/transfer_rules.cpp
  explain/verdict.cpp
  launch/environment.cpp
  launch/memory_file.cpp
  launch/program.cpp
  launch/shared_statistics.cpp
  numbers/big_number.cpp
  numbers/powmod_batch.cpp
  numbers/powmod_parser.cpp
  report/calls.cpp
  report/cliffs.cpp
  report/comparison.cpp
  report/csv.cpp
  report/explanation_charts.cpp
  report/explanation_html.cpp
  report/explanation_json.cpp
  report/explanation_text.cpp
  report/findings.cpp
  report/grid.cpp
  report/html.cpp
  report/inspection_json.cpp
  report/inspection_text.cpp
  report/json.cpp
  report/json_reader.cpp
  report/lines.cpp
  report/output_file.cpp
  report/parameters.cpp
  report/plot.cpp
  report/result_charts.cpp
  report/results_html.cpp
  report/text.cpp
  table/cells.cpp
  table/header.cpp
  table/line_reader.cpp
  table/reader.cpp
  trace/call_sites.cpp
  trace/kernel_code.cpp
  trace/recording.cpp
  trace/source_text.cpp
  trace/trace.cpp
  trace/trials.cpp
  "${PROJECT_SOURCE_DIR}/dropin/operands.cpp")
target_include_directories(cliffless_tools PUBLIC . "${PROJECT_SOURCE_DIR}/include")
# These read the drop-in's statistics.
set_source_files_properties(cli/run.cpp cli/tune.cpp launch/shared_statistics.cpp report/calls.cpp
                            trace/recording.cpp trace/trials.cpp
                            PROPERTIES INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}")
target_include_directories(cliffless_tools SYSTEM PRIVATE "${CLIFFLESS_OPENBLAS_INCLUDE_DIR}")
target_compile_definitions(cliffless_tools PRIVATE CLIFFLESS_WITH_CUDA=$<BOOL:${CLIFFLESS_WITH_CUDA}>)
# The reference's compensated sums need every rounding to stay where it is written.
target_compile_options(cliffless_tools PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>"
                                               "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false>")
target_link_libraries(cliffless_tools
  PUBLIC cliffless_findings ${CLIFFLESS_FMT} OpenSSL::Crypto
  PRIVATE nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX "${CLIFFLESS_OPENBLAS_LIBRARY}")
cliffless_precompile(cliffless_tools fmt/format.h)
if(CLIFFLESS_WITH_CUDA)
  target_sources(cliffless_tools PRIVATE bench/cuda/batched_solvers.cpp
                                         bench/cuda/cublas_library.cpp bench/cuda/cublas_peer.cpp
                                         bench/cuda/lt_product.cpp bench/cuda/workbench.cu)
  target_compile_definitions(cliffless_tools
    PRIVATE CLIFFLESS_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(cliffless_tools PRIVATE CUDA::cudart_static)
endif()

add_executable(cliffless_cli cli/main.cpp)
set_target_properties(cliffless_cli PROPERTIES OUTPUT_NAME cliffless)
# It only reads the arguments, and CLI11 is slow to optimise.
target_compile_options(cliffless_cli PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(cliffless_cli PRIVATE cliffless_tools cliffless::cliffless CLI11::CLI11)
if(TARGET cliffless_dropin)
  add_dependencies(cliffless_cli cliffless_dropin)
endif()
if(TARGET cliffless_collector)
  add_dependencies(cliffless_cli cliffless_collector)
endif()
