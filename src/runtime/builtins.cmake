# A built-in driver or backend appends the name of its `void codegen::RegisterX()` to its library's
# CODEGEN_BUILTINS property. The registry calls them at its first use, so that nothing depends on
# the order of static initialization and no shared source names a backend.
function(codegen_generate_registration library entry_point)
  set(names "$<TARGET_PROPERTY:${library},CODEGEN_BUILTINS>")
  set(file ${PROJECT_BINARY_DIR}/generated/${library}_builtins.cc)
  file(GENERATE OUTPUT ${file} CONTENT "namespace codegen {
$<$<BOOL:${names}>:void $<JOIN:${names},(), >()$<SEMICOLON>>
void ${entry_point}() { $<$<BOOL:${names}>:$<JOIN:${names},(), >()$<SEMICOLON>> }
}
")
  target_sources(${library} PRIVATE ${file})
endfunction()

codegen_generate_registration(codegen_runtime RegisterBuiltinDrivers)
codegen_generate_registration(codegen_compiler RegisterBuiltinBackends)
