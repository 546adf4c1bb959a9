find_package(Python3 3.10 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME docs COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py"
           "$<TARGET_FILE_DIR:cliffless_cli>" "${CMAKE_C_COMPILER}" "${CMAKE_CXX_COMPILER}"
           "$<$<BOOL:${CLIFFLESS_WITH_CUDA}>:${CMAKE_CUDA_COMPILER}>" COMMAND_EXPAND_LISTS)
endif()
