find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)
add_subdirectory(conformance)
add_subdirectory(consumer)
add_subdirectory(cpu)
