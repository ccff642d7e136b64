foreach(plugin toy taken future)
  add_library(${plugin}_plugin MODULE runtime/plugins/${plugin}.cc)
  target_link_libraries(${plugin}_plugin PRIVATE codegen::compiler)
  add_dependencies(runtime_test ${plugin}_plugin)
endforeach()

add_executable(runtime_alone runtime/standalone/runtime_alone.cc)
target_link_libraries(runtime_alone PRIVATE codegen::runtime ${CMAKE_DL_LIBS})
add_dependencies(runtime_test runtime_alone)

add_executable(from_c runtime/standalone/from_c.c)
target_link_libraries(from_c PRIVATE codegen::runtime)
# The sanitizers' flags and libraries come with C++.
set_target_properties(from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
add_dependencies(runtime_test from_c)

# Mesa writes its cache from a thread of its own, whose memory and files would count as ours.
set_tests_properties(runtime PROPERTIES ENVIRONMENT MESA_SHADER_CACHE_DISABLE=true)

if(CMAKE_BUILD_TYPE STREQUAL "Release")
  add_test(NAME runtime_size COMMAND sh -c
    [["$0" -o stripped.so "$1" && wc -c stripped.so && test "$(wc -c <stripped.so)" -lt 1000000]]
    ${CMAKE_STRIP} $<TARGET_FILE:codegen_runtime>)
endif()
