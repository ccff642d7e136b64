codegen_add_outside_project(examples/vulkan)
add_test(NAME vulkan_conform
  COMMAND ${CODEGEN_TEST_PREFIX}/bin/codegen conform --target vulkan --sample 16
    --plugin ${PROJECT_BINARY_DIR}/vulkan/libcodegen_vulkan.so)
set_tests_properties(vulkan_build PROPERTIES FIXTURES_SETUP vulkan_plugin)
set_tests_properties(vulkan vulkan_conform PROPERTIES FIXTURES_REQUIRED vulkan_plugin)
