# Programs that were written against a release. They must build and pass in each later one, unedited.
cmake_minimum_required(VERSION 3.25)
project(released LANGUAGES C CXX)

find_package(codegen REQUIRED)

add_executable(release_1 release_1.cc)
target_link_libraries(release_1 PRIVATE codegen::compiler)
add_executable(release_1_built release_1_built.c)
codegen_add_kernels(release_1_built twice.ir PREFIX built_)

enable_testing()
foreach(program release_1 release_1_built)
  add_test(NAME ${program} COMMAND ${program})
endforeach()
