find_library(PTHREADPOOL_LIBRARY pthreadpool REQUIRED)
codegen_add_folders(codegen_runtime src/runtime/cpu)
target_link_libraries(codegen_runtime PRIVATE ${PTHREADPOOL_LIBRARY})
set_property(TARGET codegen_runtime APPEND PROPERTY CODEGEN_BUILTINS RegisterCpuDriver)
