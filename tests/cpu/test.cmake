add_executable(runtime_only_sum cpu/runtime_only/sum.cc)
target_link_libraries(runtime_only_sum PRIVATE codegen::runtime)
add_dependencies(cpu_test runtime_only_sum)

# Drivers bring other versions of LLVM into the process, which would bind to an exported symbol.
if(CODEGEN_LLVM)
  add_test(NAME no_llvm_symbols COMMAND ${CMAKE_NM} -DC --defined-only $<TARGET_FILE:codegen_llvm>)
  set_tests_properties(no_llvm_symbols PROPERTIES FAIL_REGULAR_EXPRESSION "llvm::")
endif()
