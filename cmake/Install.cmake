include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(installed_targets codegen_runtime codegen_compiler)
if(CODEGEN_CLI)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(codegen_cli PROPERTIES EXPORT_NAME cli
    INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN")
  list(APPEND installed_targets codegen_cli)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/codegen)
install(TARGETS ${installed_targets} EXPORT codegen INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
# The compiler loads the others itself, so they are not for users to link.
list(REMOVE_ITEM codegen_libraries ${installed_targets})
install(TARGETS ${codegen_libraries} LIBRARY NAMELINK_SKIP)
install(DIRECTORY include/codegen TYPE INCLUDE)
install(EXPORT codegen NAMESPACE codegen:: FILE codegenTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(codegenConfigVersion.cmake COMPATIBILITY SameMinorVersion)
file(GLOB package_modules CONFIGURE_DEPENDS cmake/Codegen*.cmake)
install(FILES cmake/codegenConfig.cmake ${PROJECT_BINARY_DIR}/codegenConfigVersion.cmake
  ${package_modules} DESTINATION ${package_dir})
