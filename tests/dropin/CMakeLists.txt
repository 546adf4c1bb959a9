set(stand_ins "${PROJECT_BINARY_DIR}/stand_ins")
set(CMAKE_CXX_VISIBILITY_PRESET default)
include_directories(.. "${PROJECT_SOURCE_DIR}/include")
include_directories(SYSTEM ${CUDAToolkit_INCLUDE_DIRS})

function(add_stand_in target name source)
  add_library(${target} SHARED ${source})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${stand_ins}" ${ARGN})
  add_dependencies(dropin_tests ${target})
endfunction()

# Clients find the stand-ins only through LD_LIBRARY_PATH, and otherwise the real libraries.
function(add_client name)
  add_executable(dropin_${name} clients/${name}.cpp ${ARGN})
  set_target_properties(dropin_${name} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(dropin_${name} PRIVATE stand_in_driver ${CMAKE_DL_LIBS})
  add_dependencies(dropin_tests dropin_${name})
endfunction()

add_executable(dropin_tests gpu_test.cpp launcher_test.cpp stand_in_test.cpp)
target_compile_definitions(dropin_tests PRIVATE CLIFFLESS_CUBLAS_MAJOR="${CUDAToolkit_VERSION_MAJOR}")
target_link_libraries(dropin_tests PRIVATE cliffless::cliffless ${CLIFFLESS_FMT} GTest::gtest_main)
add_dependencies(dropin_tests cliffless_cli)
gtest_discover_tests(dropin_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_stand_in(stand_in_driver cuda stand_ins/driver.cpp SOVERSION 1)
add_stand_in(stand_in_interposer interposer clients/interposer.cpp)
add_stand_in(stand_in_lt cublasLt stand_ins/cublas_lt.cpp SUFFIX .so.${CUDAToolkit_VERSION_MAJOR})
# Like the real ones, these tag their symbols with their names.
target_link_options(stand_in_lt PRIVATE LINKER:--default-symver)
foreach(release ${CUDAToolkit_VERSION_MAJOR} 1)
  add_stand_in(stand_in_cublas${release} cublas stand_ins/cublas.cpp SUFFIX .so.${release})
  target_compile_definitions(stand_in_cublas${release} PRIVATE RELEASE=${release})
  target_link_options(stand_in_cublas${release} PRIVATE LINKER:--default-symver)
  target_link_libraries(stand_in_cublas${release} PRIVATE stand_in_lt)
  add_stand_in(stand_in_plugin${release} plugin${release} clients/plugin.cpp)
  target_link_libraries(stand_in_plugin${release} PRIVATE stand_in_cublas${release} stand_in_driver)
endforeach()

# The drop-in loads the library that lies beside it: for this copy, the stand-in.
add_stand_in(stand_in_library cliffless_on_cpu stand_ins/library.cpp
             LIBRARY_OUTPUT_DIRECTORY "${stand_ins}/library")
target_link_libraries(stand_in_library PRIVATE -Wl,--no-as-needed cliffless::cliffless)
add_custom_target(stand_in_dropin
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different $<TARGET_FILE:cliffless_dropin> .
  COMMAND "${CMAKE_COMMAND}" -E create_symlink $<TARGET_FILE_NAME:stand_in_library>
          $<TARGET_SONAME_FILE_NAME:cliffless>
  WORKING_DIRECTORY "${stand_ins}/library")
add_dependencies(stand_in_dropin cliffless_dropin stand_in_library)
add_dependencies(dropin_tests stand_in_dropin)

add_client(by_path)
add_client(layers)
add_client(plugin_host)
add_client(linked)
target_link_libraries(dropin_linked PRIVATE stand_in_cublas${CUDAToolkit_VERSION_MAJOR})
add_client(differential clients/random_call.cpp)
target_link_libraries(dropin_differential PRIVATE ${CLIFFLESS_FMT})
add_executable(dropin_solvers clients/solvers.cpp)
target_link_libraries(dropin_solvers PRIVATE CUDA::cublas CUDA::cusolver CUDA::cudart_static ${CMAKE_DL_LIBS})
add_dependencies(dropin_tests dropin_solvers)
add_executable(dropin_hazards clients/hazards.cpp)
target_link_libraries(dropin_hazards PRIVATE CUDA::cublas CUDA::cublasLt CUDA::cudart_static
                      ${CMAKE_DL_LIBS})
add_dependencies(dropin_tests dropin_hazards)
foreach(script frameworks.py jax_layers.py solves.py)
  configure_file(clients/${script} "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/dropin_${script}" COPYONLY)
endforeach()
