option(CODEGEN_LIBFUZZER "Build readers_fuzzer, which needs Clang" OFF)
if(NOT CODEGEN_LIBFUZZER)
  return()
endif()

foreach(library codegen_runtime codegen_compiler codegen_formats)
  target_compile_options(${library} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table
    -fsanitize-coverage-allowlist=${CMAKE_CURRENT_LIST_DIR}/covered.txt)
endforeach()
add_executable(readers_fuzzer libfuzzer/readers.cc)
target_link_libraries(readers_fuzzer PRIVATE codegen::compiler codegen_formats)
target_include_directories(readers_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_options(readers_fuzzer PRIVATE -fsanitize=fuzzer)

set(seeds ${PROJECT_BINARY_DIR}/fuzzer_seeds)
file(GLOB programs ${PROJECT_SOURCE_DIR}/examples/*.ir)
file(COPY ${programs} ir/everything.ir python/released/v1/model-opencl.cgm DESTINATION ${seeds})
file(WRITE ${seeds}/target "opencl:storage=image,device=1")
file(WRITE ${seeds}/schedule "split i 8; vectorize i_in\n")
file(WRITE ${seeds}/record [[{"default_seconds":2,"device":"cpu","function":"func f(x: i8[n]) {}",]]
  [["schedule":"set tile_rows 4","seconds":1,"sizes":{"n":1},"target":"c","version":1}]])
file(WRITE ${seeds}/fill.ir "func f(out y: i16[2, 3]) { for i in 0..2, j in 0..3 { y[i, j] = 7 } }")
add_custom_command(TARGET readers_fuzzer POST_BUILD WORKING_DIRECTORY ${seeds} VERBATIM
  COMMAND codegen_cli run fill.ir --target interp --out y=fill.npy
  COMMAND codegen_cli build gather.ir --target opengl:stage=fragment -o gather.cgm)

# The first folder would take the inputs that a run finds, and the next run would differ.
add_test(NAME readers_fuzzer COMMAND sh -c
  [[corpus=$(mktemp -d) && trap 'rm -r "$corpus"' EXIT && "$0" -seed=1 -runs=4000 "$corpus" "$1"]]
  $<TARGET_FILE:readers_fuzzer> ${seeds})
