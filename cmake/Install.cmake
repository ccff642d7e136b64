include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(installed_targets codegen_runtime codegen_compiler)
foreach(library runtime compiler)
  # Before 1.0 a minor release may change the binary interface.
  set_target_properties(codegen_${library} PROPERTIES
    EXPORT_NAME ${library}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH $ORIGIN
    INSTALL_RPATH_USE_LINK_PATH ON)
endforeach()
if(CODEGEN_CLI)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(codegen_cli PROPERTIES EXPORT_NAME cli
    INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN")
  list(APPEND installed_targets codegen_cli)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/codegen)
install(TARGETS ${installed_targets} EXPORT codegen INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/codegen TYPE INCLUDE)
install(EXPORT codegen NAMESPACE codegen:: FILE codegenTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(codegenConfigVersion.cmake COMPATIBILITY SameMinorVersion)
file(GLOB package_modules CONFIGURE_DEPENDS cmake/Codegen*.cmake)
install(FILES cmake/codegenConfig.cmake ${PROJECT_BINARY_DIR}/codegenConfigVersion.cmake
  ${package_modules} DESTINATION ${package_dir})
