add_executable(plan_sweep plan_sweep.cpp)
target_link_libraries(plan_sweep PRIVATE cliffless_tools cliffless_objects)

add_executable(split_accuracy split_accuracy.cu)
target_link_libraries(split_accuracy PRIVATE cliffless::cliffless)

if(TARGET CUDA::cublas)
  add_executable(forwarding_cost forwarding_cost.cpp)
  target_link_libraries(forwarding_cost PRIVATE CUDA::cublas CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()
