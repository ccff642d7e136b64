# The tests use this peer too. Version 3 has another interface.
find_library(CODEGEN_ONEDNN dnnl)
find_file(CODEGEN_ONEDNN_VERSION oneapi/dnnl/dnnl_version.h)
if(CODEGEN_ONEDNN AND CODEGEN_ONEDNN_VERSION)
  file(STRINGS ${CODEGEN_ONEDNN_VERSION} onednn_2 REGEX "DNNL_VERSION_MAJOR +2$")
  if(onednn_2)
    add_library(codegen_onednn STATIC EXCLUDE_FROM_ALL bench/onednn.cc)
    target_include_directories(codegen_onednn PUBLIC bench)
    target_compile_definitions(codegen_onednn PUBLIC CODEGEN_HAS_ONEDNN)
    target_link_libraries(codegen_onednn PRIVATE codegen::compiler ${CODEGEN_ONEDNN} ${CMAKE_DL_LIBS})
  endif()
endif()

option(CODEGEN_BENCHMARKS "Define the benchmarks, which the target `benchmarks` builds"
  ${PROJECT_IS_TOP_LEVEL})
if(NOT CODEGEN_BENCHMARKS)
  return()
endif()

add_library(codegen_bench_harness STATIC EXCLUDE_FROM_ALL bench/harness.cc)
target_compile_definitions(codegen_bench_harness PRIVATE CODEGEN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(codegen_bench_harness PUBLIC codegen::compiler fmt::fmt Threads::Threads)
add_custom_target(benchmarks)

# Adds bench/NAME_bench.cc, linked with its peers' libraries.
function(codegen_add_benchmark name)
  add_executable(${name}_bench EXCLUDE_FROM_ALL bench/${name}_bench.cc)
  target_link_libraries(${name}_bench PRIVATE codegen_bench_harness ${ARGN})
  add_dependencies(benchmarks ${name}_bench)
endfunction()

codegen_add_benchmark(scaling)
codegen_add_benchmark(ops)
if(TARGET codegen_onednn)
  target_link_libraries(ops_bench PRIVATE codegen_onednn)
endif()
