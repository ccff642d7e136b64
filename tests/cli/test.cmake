add_library(cli_test_plugin MODULE cli/plugin/broken_backends.cc)
target_link_libraries(cli_test_plugin PRIVATE codegen::compiler)
target_link_libraries(cli_test PRIVATE codegen_formats)
add_dependencies(cli_test codegen_cli cli_test_plugin)
