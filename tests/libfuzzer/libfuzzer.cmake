option(CODEGEN_LIBFUZZER "Build a fuzzer for each reader, which needs Clang" OFF)
if(NOT CODEGEN_LIBFUZZER)
  return()
endif()

foreach(library codegen_runtime codegen_compiler codegen_formats)
  target_compile_options(${library} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table
    -fsanitize-coverage-allowlist=${CMAKE_CURRENT_LIST_DIR}/covered.txt)
endforeach()

set(seeds ${PROJECT_BINARY_DIR}/fuzzer_seeds)
add_custom_target(reader_fuzzers)
foreach(reader Ir Target Steps Npy Cgm Records)
  string(TOLOWER ${reader} name)
  add_executable(${name}_fuzzer libfuzzer/readers.cc)
  target_compile_definitions(${name}_fuzzer PRIVATE CODEGEN_READER=${reader})
  target_link_libraries(${name}_fuzzer PRIVATE codegen::compiler codegen_formats)
  target_include_directories(${name}_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(reader_fuzzers ${name}_fuzzer)
  file(MAKE_DIRECTORY ${seeds}/${name})
  # The first folder would take the inputs that a run finds, and the next run would differ.
  add_test(NAME ${name}_fuzzer COMMAND sh -c
    [[corpus=$(mktemp -d) && trap 'rm -r "$corpus"' EXIT && "$0" -seed=1 -runs=3000 "$corpus" "$1"]]
    $<TARGET_FILE:${name}_fuzzer> ${seeds}/${name})
endforeach()

file(GLOB programs ${PROJECT_SOURCE_DIR}/examples/*.ir)
file(COPY ${programs} ir/everything.ir DESTINATION ${seeds}/ir)
file(WRITE ${seeds}/ir/fill.ir
  "func f(out y: i16[2, 3]) { for i in 0..2, j in 0..3 { y[i, j] = 7 } }")
file(WRITE ${seeds}/target/opencl "opencl:storage=image,device=1")
file(COPY python/released/v1/softmax.steps DESTINATION ${seeds}/steps)
file(WRITE ${seeds}/steps/split "split i 8; vectorize i_in\n")
file(COPY python/released/v1/model-opencl.cgm DESTINATION ${seeds}/cgm)
file(COPY python/released/v1/tuning.jsonl DESTINATION ${seeds}/records)
file(WRITE ${seeds}/records/short
  [[{"default_seconds":2,"device":"cpu","function":"func f(x: i8[n]) {}",]]
  [["schedule":"set tile_rows 4","seconds":1,"sizes":{"n":1},"target":"c","version":1}]])
add_custom_command(TARGET npy_fuzzer POST_BUILD WORKING_DIRECTORY ${seeds} VERBATIM
  COMMAND codegen_cli run ir/fill.ir --target interp --out y=npy/fill.npy)
add_custom_command(TARGET cgm_fuzzer POST_BUILD WORKING_DIRECTORY ${seeds} VERBATIM
  COMMAND codegen_cli build ir/gather.ir --target opengl:stage=fragment -o cgm/gather.cgm)
