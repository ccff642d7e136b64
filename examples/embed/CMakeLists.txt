# A project of its own, which uses the installed package.
cmake_minimum_required(VERSION 3.25)
project(embed LANGUAGES CXX)

find_package(codegen 0.1 REQUIRED)

add_executable(compile compile.cc)
target_link_libraries(compile PRIVATE codegen::compiler)

# Running a saved module takes neither the compiler nor LLVM.
add_executable(deploy deploy.cc)
target_link_libraries(deploy PRIVATE codegen::runtime)

enable_testing()
add_test(NAME compile COMMAND compile row_sums.cgm)
add_test(NAME deploy COMMAND deploy row_sums.cgm)
set_tests_properties(deploy PROPERTIES DEPENDS compile PASS_REGULAR_EXPRESSION "^6 15\n$")
