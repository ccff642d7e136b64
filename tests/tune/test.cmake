add_library(moody_plugin MODULE tune/plugin/moody.cc)
target_link_libraries(moody_plugin PRIVATE codegen::compiler)
add_dependencies(tune_test moody_plugin)
target_compile_definitions(tune_test PRIVATE CODEGEN_MOODY_PLUGIN="$<TARGET_FILE:moody_plugin>")
