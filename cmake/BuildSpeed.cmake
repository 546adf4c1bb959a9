# What shortens a build. None of it reaches a project that includes ours.

if(PROJECT_IS_TOP_LEVEL)
  find_program(CLIFFLESS_CCACHE ccache)
endif()
foreach(launcher CMAKE_C_COMPILER_LAUNCHER CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CUDA_COMPILER_LAUNCHER)
  if(CLIFFLESS_CCACHE AND NOT DEFINED ${launcher})
    set(${launcher} "${CLIFFLESS_CCACHE}")
  endif()
  # Without the sloppiness, ccache keeps no file that has a precompiled header. In depend mode it
  # goes by the sources, and not by preprocessed text, of which nvcc shows one architecture's alone.
  if(${launcher} MATCHES "^([^;]*/)?ccache$")
    list(PREPEND ${launcher} env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1)
  endif()
endforeach()

# cliffless_precompile(TARGET [HEADER...]) parses the usual headers, and these, once for a target's
# C++ files. That pays from about eight files on. Ours stay out, or each edit would rebuild them all.
function(cliffless_precompile target)
  set(headers algorithm array chrono cmath functional map memory optional set span stdexcept string
              string_view vector ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()
