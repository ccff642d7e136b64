find_path(CODEGEN_DLPACK_INCLUDE_DIR dlpack/dlpack.h)

if(CODEGEN_DLPACK_INCLUDE_DIR)
  codegen_add_folders(codegen_runtime src/runtime/c_api)
  target_include_directories(codegen_runtime SYSTEM PRIVATE ${CODEGEN_DLPACK_INCLUDE_DIR})
endif()
