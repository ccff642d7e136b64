# Nothing is needed to build: the driver and NVRTC are opened at run time.
option(CODEGEN_CUDA "Build the CUDA backend" ON)

if(CODEGEN_CUDA)
  codegen_add_folders(codegen_runtime src/runtime/cuda)
  codegen_add_folders(codegen_compiler src/codegen/cuda)
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/src/runtime/c_api/dlpack.cc
    APPEND PROPERTY COMPILE_DEFINITIONS CODEGEN_HAS_CUDA)
  set_property(TARGET codegen_runtime APPEND PROPERTY CODEGEN_BUILTINS RegisterCudaDriver)
  set_property(TARGET codegen_compiler APPEND PROPERTY CODEGEN_BUILTINS RegisterCudaBackend)
endif()
