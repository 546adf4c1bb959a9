# Any build of OpenBLAS serves: pthread, OpenMP or serial. Its cblas.h is looked for beside
# openblas_config.h, because the one on the default path may be another library's.
find_library(CLIFFLESS_OPENBLAS_LIBRARY openblas REQUIRED)
find_path(CLIFFLESS_OPENBLAS_INCLUDE_DIR openblas_config.h REQUIRED
          PATH_SUFFIXES openblas openblas-pthread openblas-openmp openblas-serial)
target_include_directories(cliffless_objects SYSTEM PUBLIC "${CLIFFLESS_OPENBLAS_INCLUDE_DIR}")
target_link_libraries(cliffless_objects PUBLIC "${CLIFFLESS_OPENBLAS_LIBRARY}")

find_package(OpenSSL 1.1.1 REQUIRED COMPONENTS Crypto)
target_link_libraries(cliffless_objects PUBLIC OpenSSL::Crypto)

target_sources(cliffless_objects PRIVATE
  backend.cpp
  blocked.cpp
  blocking.cpp
  complex.cpp
  epilogue.cpp
  event.cpp
  fused.cpp
  groups.cpp
  instruction_set.cpp
  lapack.cpp
  linalg.cpp
  lookahead.cpp
  modular/inverses.cpp
  modular/openssl.cpp
  modular/openssl_ring.cpp
  modular/power_of_two.cpp
  modular/powers.cpp
  modular/primes.cpp
  modular/products.cpp
  modular/run.cpp
  openblas.cpp
  openblas_session.cpp
  openmp_team.cpp
  streaming_stores.cpp
  parallel.cpp
  permute.cpp
  pipeline.cpp
  process.cpp
  recipe.cpp
  small.cpp
  sweep.cpp
  team.cpp
  thread.cpp
  transpose.cpp)
# Idle workers run the library's code, so dlclose must not unmap it.
target_link_options(cliffless_objects INTERFACE LINKER:-z,nodelete)

# A vector load of elements that were just stored one by one must wait for the stores to finish.
set_source_files_properties(linalg.cpp TARGET_DIRECTORY cliffless_objects PROPERTIES
  COMPILE_OPTIONS "-fno-tree-vectorize;-fno-math-errno" SKIP_PRECOMPILE_HEADERS ON)

set_source_files_properties(sweep.cpp TARGET_DIRECTORY cliffless_objects PROPERTIES
  COMPILE_OPTIONS -fno-math-errno SKIP_PRECOMPILE_HEADERS ON)

# At -O3, g++ makes the kernels larger and no faster. Unoptimised, they are unusably slow.
function(add_kernels file)
  target_sources(cliffless_objects PRIVATE ${file})
  set_source_files_properties(${file} TARGET_DIRECTORY cliffless_objects PROPERTIES
    COMPILE_OPTIONS "-O2;-falign-loops=32;${ARGN}" SKIP_PRECOMPILE_HEADERS ON)
endfunction()

add_kernels(kernels/generic.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  # Only these three files may use newer instructions; instruction_set.cpp picks one at run time.
  add_kernels(kernels/avx2.cpp -mavx2 -mfma -mf16c)
  add_kernels(kernels/avx512.cpp -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  add_kernels(kernels/ifma.cpp -mavx512f -mavx512ifma)
  target_sources(cliffless_objects PRIVATE modular/lane_powers.cpp)
  set_source_files_properties(instruction_set.cpp modular/powers.cpp TARGET_DIRECTORY cliffless_objects
                              PROPERTIES COMPILE_DEFINITIONS CLIFFLESS_X86_KERNELS)
endif()
