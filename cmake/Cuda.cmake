# Decides whether to build for CUDA (CLIFFLESS_WITH_CUDA), and for which architectures.
set(CLIFFLESS_WITH_CUDA OFF)
set(oldest_cuda 12.0)
if(NOT CLIFFLESS_CUDA)
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(CLIFFLESS_NVCC nvcc PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
               PATH_SUFFIXES bin)
  if(CLIFFLESS_NVCC AND CLIFFLESS_CUDA STREQUAL "AUTO")
    execute_process(COMMAND "${CLIFFLESS_NVCC}" --version OUTPUT_VARIABLE nvcc_banner)
    if(nvcc_banner MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS oldest_cuda)
      message(WARNING "cliffless: ${CLIFFLESS_NVCC} is older than CUDA ${oldest_cuda}, building "
                      "for the CPU only")
      unset(CLIFFLESS_NVCC CACHE)
      return()
    endif()
  endif()
  if(CLIFFLESS_NVCC)
    set(CMAKE_CUDA_COMPILER "${CLIFFLESS_NVCC}" CACHE FILEPATH "CUDA compiler" FORCE)
  elseif(CLIFFLESS_CUDA STREQUAL "AUTO")
    message(STATUS "cliffless: no nvcc found, building for the CPU only")
    return()
  else()
    message(FATAL_ERROR "CLIFFLESS_CUDA is ${CLIFFLESS_CUDA}, but no nvcc was found")
  endif()
endif()

# The cards present; with none, code for every card up to Hopper, and PTX for the newer ones. That
# is sm_80's, which comes with its machine code at no cost: all that is newer is made for Hopper.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities RESULT_VARIABLE smi_failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${capabilities}")
  set(nvcc ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX})
  list(GET nvcc 0 nvcc)
  execute_process(COMMAND "${nvcc}" --list-gpu-code OUTPUT_VARIABLE known_code ERROR_QUIET)
  set(architectures)
  foreach(capability IN LISTS capabilities)
    if(capability VERSION_LESS 7.5)
      continue()
    endif()
    string(REPLACE "." "" architecture "${capability}")
    if(known_code AND NOT known_code MATCHES "sm_${architecture}\n")
      message(WARNING "cliffless: ${nvcc} does not know sm_${architecture}, so that card gets PTX "
                      "for sm_80. A newer CUDA toolkit would make faster kernels.")
      list(APPEND architectures 80-virtual)
    else()
      string(REGEX REPLACE "^90$" "90a" architecture "${architecture}")
      list(APPEND architectures "${architecture}-real")
    endif()
  endforeach()
  if(smi_failed OR NOT architectures)
    set(architectures 75-real 80 90a-real)
    message(STATUS "cliffless: no GPU found, so the kernels are compiled three times. For a quicker "
                   "build, set CMAKE_CUDA_ARCHITECTURES to one card's, or CLIFFLESS_CUDA to OFF.")
  endif()
  list(REMOVE_DUPLICATES architectures)
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures")
endif()

enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS oldest_cuda)
  message(FATAL_ERROR "cliffless needs CUDA ${oldest_cuda} or newer, and ${CMAKE_CUDA_COMPILER} is "
                      "${CMAKE_CUDA_COMPILER_VERSION}. -DCLIFFLESS_CUDA=OFF builds for the CPU only.")
endif()
find_package(CUDAToolkit REQUIRED)

# CMake before 3.25.2 knows no C++20 flag for nvcc.
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

set(CLIFFLESS_WITH_CUDA ON)
message(STATUS "cliffless: building for CUDA architectures ${CMAKE_CUDA_ARCHITECTURES}")
