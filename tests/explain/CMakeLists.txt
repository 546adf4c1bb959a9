if(TARGET cliffless_collector AND TARGET CUDA::cublas)
  add_subdirectory(specimens)
endif()
