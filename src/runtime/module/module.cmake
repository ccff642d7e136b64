find_package(nlohmann_json REQUIRED)
find_path(CODEGEN_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

codegen_add_folders(codegen_runtime src/runtime/plan src/runtime/module src/runtime/model)
target_include_directories(codegen_runtime SYSTEM PRIVATE ${CODEGEN_XXHASH_INCLUDE_DIR})
target_link_libraries(codegen_runtime PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(codegen_compiler PRIVATE nlohmann_json::nlohmann_json)
# This keeps the runtime small: the JSON library is much of it.
set_source_files_properties(src/runtime/module/module_file.cc PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-Os> SKIP_PRECOMPILE_HEADERS ON)
