find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own code is compiled here too, and is not written for our warnings.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
nanobind_add_module(cliffless_python NOMINSIZE NB_SUPPRESS_WARNINGS
  core/array.cpp
  core/fuse.cpp
  core/linalg.cpp
  core/modular.cpp
  core/matrices.cpp
  core/module.cpp)
target_compile_options(cliffless_python PRIVATE -Wall -Wextra $<$<BOOL:${CLIFFLESS_STRICT}>:-Werror>)
target_link_libraries(cliffless_python PRIVATE cliffless::cliffless)

# The build tree has an importable package, in which the Python files are links to the sources.
set(package "${CMAKE_CURRENT_BINARY_DIR}/cliffless")
set_target_properties(cliffless_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH "$ORIGIN/lib"
                                                  LIBRARY_OUTPUT_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS cliffless/*.py cliffless/_fusion)
file(MAKE_DIRECTORY "${package}")
foreach(source IN LISTS sources ITEMS "${PROJECT_BINARY_DIR}/bin")
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()
