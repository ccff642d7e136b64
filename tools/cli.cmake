option(CODEGEN_CLI "Build the command-line tool" ON)
if(CODEGEN_CLI)
  find_package(CLI11 REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)

  add_library(codegen_formats STATIC)
  codegen_add_folders(codegen_formats tools/formats)
  target_include_directories(codegen_formats PUBLIC tools)
  target_link_libraries(codegen_formats PUBLIC codegen::runtime PRIVATE fmt::fmt PkgConfig::STB)

  add_executable(codegen_cli)
  codegen_add_folders(codegen_cli tools tools/commands)
  set_target_properties(codegen_cli PROPERTIES OUTPUT_NAME codegen)
  target_compile_definitions(codegen_cli PRIVATE CODEGEN_VERSION="${PROJECT_VERSION}")
  target_link_libraries(codegen_cli PRIVATE codegen::compiler codegen_formats CLI11::CLI11 fmt::fmt)
  # Optimizing CLI11 takes longer than compiling all the rest of the tool.
  set_source_files_properties(tools/main.cc PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
endif()
