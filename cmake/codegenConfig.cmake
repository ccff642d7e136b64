# Defines codegen::runtime, codegen::compiler and codegen::cli.
include(${CMAKE_CURRENT_LIST_DIR}/codegenTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/CodegenKernels.cmake)
