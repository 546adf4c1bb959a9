if(NOT TARGET CUDA::cublas)
  message(STATUS "cliffless: the CUDA toolkit has no cuBLAS, skipping the puzzles")
  return()
endif()
find_package(Threads REQUIRED)

# The host only sets up and checks, so more optimisation would gain nothing but a longer build.
add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O1>")

# Kernels have files of their own: nvcc takes several times as long as g++ over the standard library.
function(add_puzzle name)
  cmake_parse_arguments(PARSE_ARGV 1 puzzle "" KERNELS LIBRARIES)
  add_executable(puzzle_${name} ${name}.cpp ${puzzle_KERNELS})
  target_link_libraries(puzzle_${name} PRIVATE cliffless::cliffless CUDA::cudart_static ${puzzle_LIBRARIES})
endfunction()

add_puzzle(matmul KERNELS kernels/matmul.cu LIBRARIES CUDA::cublas)
add_puzzle(tiny_products LIBRARIES CUDA::cublas)
add_puzzle(gemv LIBRARIES CUDA::cublas)
add_puzzle(transpose KERNELS kernels/transpose.cu)
add_puzzle(powmod KERNELS kernels/powmod.cu LIBRARIES OpenSSL::Crypto Threads::Threads ${CMAKE_DL_LIBS})
