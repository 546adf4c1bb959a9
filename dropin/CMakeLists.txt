# This goes into every process under `cliffless run`, so it depends on the C library alone: the
# system's libstdc++ would shadow a newer one that the program brings.
add_library(cliffless_dropin SHARED
  binding.cpp
  call.cpp
  contexts.cpp
  dlsym.cpp
  exports.cpp
  graph_memory.cpp
  handle_state.cpp
  job.cpp
  lender.cpp
  libraries.cpp
  loader.cpp
  matmul.cpp
  notes.cpp
  operands.cpp
  route.cpp
  server.cpp
  solver_job.cpp
  verify.cpp)
target_include_directories(cliffless_dropin PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_include_directories(cliffless_dropin SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(cliffless_dropin
  PRIVATE CLIFFLESS_LIBRARY_FILE="$<TARGET_SONAME_FILE_NAME:cliffless>")
# Optimised in any build, for the tail call in dlsym.cpp.
target_compile_options(cliffless_dropin PRIVATE -O2 -fno-sanitize=all)
target_link_options(cliffless_dropin PRIVATE -static-libstdc++ -static-libgcc -fno-sanitize=all
  "LINKER:-z,nodelete,--gc-sections,--no-undefined,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_libraries(cliffless_dropin PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(cliffless_dropin cliffless)
