codegen_add_folders(codegen_compiler src/codegen/aot)
