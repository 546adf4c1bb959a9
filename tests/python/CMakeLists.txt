function(add_python_test name markers)
  add_test(NAME python.${name} COMMAND "${Python_EXECUTABLE}" -m pytest --quiet -m "${markers}"
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(python.${name} PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python"
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped, [0-9]+ deselected in")
endfunction()

add_python_test(cpu "not gpu and not framework")
add_python_test(frameworks "framework and not gpu")
add_python_test(gpu "gpu")
