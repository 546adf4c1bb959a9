foreach(sweep plan_sweep time_sweep)
  add_executable(${sweep} ${sweep}.cpp)
  target_link_libraries(${sweep} PRIVATE cliffless_tools cliffless_objects)
endforeach()

if(TARGET CUDA::cublas)
  add_executable(split_accuracy split_accuracy.cu)
  target_link_libraries(split_accuracy PRIVATE cliffless::cliffless CUDA::cublas)

  add_executable(forwarding_cost forwarding_cost.cpp)
  target_link_libraries(forwarding_cost PRIVATE CUDA::cublas CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()
