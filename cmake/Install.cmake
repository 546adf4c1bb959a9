# A tree that works wherever it is moved to, with a package for find_package(cliffless).
include(CMakePackageConfigHelpers)

install(TARGETS cliffless EXPORT cliffless)
install(DIRECTORY include/cliffless TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

if(TARGET cliffless_cli)
  file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_property(TARGET cliffless_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  install(TARGETS cliffless_cli)
endif()

if(TARGET cliffless_dropin)
  install(TARGETS cliffless_dropin)
endif()

if(TARGET cliffless_collector)
  install(TARGETS cliffless_collector LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()

# Every dependency is private to the shared library, so the exported target is the whole package.
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/cliffless")
install(EXPORT cliffless NAMESPACE cliffless:: FILE clifflessTargets.cmake
        DESTINATION "${package_dir}")
write_basic_package_version_file(clifflessConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/clifflessConfig.cmake "${PROJECT_BINARY_DIR}/clifflessConfigVersion.cmake"
        DESTINATION "${package_dir}")
