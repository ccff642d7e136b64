# The precompiled header has no version for C.
set_target_properties(aot_test PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
# On its own, so that `./dev lint` can leave it out.
set_source_files_properties(aot/checks_test.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
codegen_add_kernels(aot_test aot/checks.ir PREFIX c_)
if(CODEGEN_LLVM)
  configure_file(aot/checks.ir object_checks.ir COPYONLY)
  codegen_add_kernels(aot_test ${CMAKE_CURRENT_BINARY_DIR}/object_checks.ir TARGET llvm PREFIX object_)
  target_compile_definitions(aot_test PRIVATE CODEGEN_HAS_LLVM)
endif()
