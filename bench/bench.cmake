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

codegen_add_benchmark(memory)
codegen_add_benchmark(scaling)

find_library(CODEGEN_OPENBLAS openblas)
if(CODEGEN_OPENBLAS)
  codegen_add_benchmark(matmul ${CODEGEN_OPENBLAS})
endif()
