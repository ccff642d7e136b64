# A project that has the library as a subdirectory, and is built for another processor.
cmake_minimum_required(VERSION 3.25)
project(on_aarch64 LANGUAGES C CXX)

add_subdirectory(../../../.. codegen EXCLUDE_FROM_ALL)

add_executable(run_model run_model.c)
target_link_libraries(run_model PRIVATE codegen::runtime)
codegen_add_kernels(run_model ../../../../examples/softmax.ir)
