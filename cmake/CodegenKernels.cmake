# codegen_add_kernels(<target> <file.ir> [TARGET <c or llvm, with options>] [PREFIX <text>]
#                     [OPTIONS <more arguments of `codegen build`>...])
#
# Compiles the file into <target>, whose sources can then include "<file>.h". The target gains no
# dependency on this library. A cross build sets CODEGEN_EXECUTABLE to the build machine's program.
function(codegen_add_kernels target file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "TARGET;PREFIX" "OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "codegen_add_kernels does not know: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT arg_TARGET)
    set(arg_TARGET c)
  endif()
  if(arg_TARGET MATCHES "^llvm")
    set(extension o)
  elseif(CMAKE_C_COMPILER_LOADED)
    set(extension c)
  else()
    message(FATAL_ERROR "codegen_add_kernels writes C: add C to the project's LANGUAGES")
  endif()
  if(arg_PREFIX)
    list(APPEND arg_OPTIONS --prefix ${arg_PREFIX})
  endif()
  set(program codegen::cli)
  if(CODEGEN_EXECUTABLE)
    set(program "${CODEGEN_EXECUTABLE}")
  endif()

  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  cmake_path(GET file STEM LAST_ONLY name)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_kernels")
  set(outputs "${folder}/${name}.${extension}" "${folder}/${name}.h")
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(OUTPUT ${outputs}
    COMMAND "${program}" build "${file}" --target ${arg_TARGET} ${arg_OPTIONS}
      -o "${folder}/${name}.${extension}"
    DEPENDS "${file}" "${program}"
    VERBATIM)
  target_sources(${target} PRIVATE ${outputs})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # Only f64 mathematics calls it.
  if(UNIX)
    target_link_libraries(${target} PRIVATE m)
  endif()
endfunction()
