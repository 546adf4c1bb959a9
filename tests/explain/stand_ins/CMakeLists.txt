set(CMAKE_CXX_VISIBILITY_PRESET default)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
include_directories(SYSTEM "${CLIFFLESS_CUPTI_INCLUDE_DIR}" ${CUDAToolkit_INCLUDE_DIRS})

add_library(explain_cupti SHARED cupti.cpp)
set_target_properties(explain_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION ${CUDAToolkit_VERSION_MAJOR})
add_library(explain_driver SHARED driver.cpp)
set_target_properties(explain_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)

# With an RPATH, which unlike a RUNPATH comes before any real libraries in LD_LIBRARY_PATH.
add_executable(explain_client client.cpp)
target_link_options(explain_client PRIVATE LINKER:--no-as-needed,--disable-new-dtags)
target_link_libraries(explain_client PRIVATE explain_cupti explain_driver ${CMAKE_DL_LIBS})
