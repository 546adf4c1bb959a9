target_sources(cliffless_objects PRIVATE
  backend.cpp
  batched/kernels_bf16.cu
  batched/kernels_f16.cu
  batched/kernels_f32.cu
  batched/kernels_f64.cu
  batched/launch.cpp
  cublas/gemm.cpp
  cublas/library.cpp
  cublas/matmuls.cpp
  cublas/scalars.cu
  direct/kernel.cu
  gemv/kernel.cu
  general/kernel.cu
  general/warpgroup_kernel.cu
  measure/kernels.cu
  measure/probe.cpp
  packing/kernel.cu
  powmod/launch.cpp
  powmod/run.cpp
  powmod/thread_kernels.cu
  powmod/warp_kernels.cu
  runtime/check.cpp
  runtime/context_state.cpp
  runtime/device.cpp
  runtime/driver.cpp
  runtime/launch.cpp
  runtime/pointers.cpp
  runtime/scratch.cpp
  runtime/scratch_pool.cpp
  skinny/kernels.cu
  skinny/launch.cpp
  slices/kernel.cu
  split/full_range.cu
  split/judging.cu
  split/launch.cpp
  split/product.cu
  split/splitting.cu
  transpose/elements.cu
  transpose/tiled.cu)
target_link_libraries(cliffless_objects PUBLIC CUDA::cudart_static)
target_compile_definitions(cliffless_objects
  PUBLIC CLIFFLESS_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
set_source_files_properties(../plan/cublas_calls.cpp TARGET_DIRECTORY cliffless_objects
  PROPERTIES COMPILE_DEFINITIONS CLIFFLESS_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR})
