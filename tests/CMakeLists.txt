find_package(GTest REQUIRED)

file(GLOB common_sources CONFIGURE_DEPENDS common/*.cc)
add_library(codegen_test_common STATIC ${common_sources})
target_include_directories(codegen_test_common PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(codegen_test_common PUBLIC
  CODEGEN_SOURCE_DIR="${PROJECT_SOURCE_DIR}" CODEGEN_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(codegen_test_common
  PUBLIC codegen::compiler fmt::fmt GTest::gmock GTest::gtest_main)
# Tests spend their time in the libraries, and optimizing them takes longer than running them.
target_compile_options(codegen_test_common PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O0>)
codegen_precompile(codegen_test_common random gmock/gmock.h gtest/gtest.h)

# Projects of their own are built as an outsider would build them, against an installed copy.
set(CODEGEN_TEST_PREFIX ${PROJECT_BINARY_DIR}/installed)
add_test(NAME install
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${CODEGEN_TEST_PREFIX})
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed_package)

# Adds the test NAME_build, which builds the folder that ends in NAME and then runs the command given.
function(codegen_add_outside_project folder)
  cmake_path(GET folder FILENAME name)
  set(command "")
  if(ARGN)
    set(command --test-command ${ARGN})
  endif()
  add_test(NAME ${name}_build
    COMMAND ${CMAKE_CTEST_COMMAND}
      --build-and-test ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/${name}
      --build-generator ${CMAKE_GENERATOR} --build-noclean
      --build-options -DCMAKE_PREFIX_PATH=${CODEGEN_TEST_PREFIX}
        -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}"
      ${command})
  set_tests_properties(${name}_build PROPERTIES FIXTURES_REQUIRED installed_package)
endfunction()

codegen_add_outside_project(examples/embed ${CMAKE_CTEST_COMMAND} --output-on-failure --quiet)
codegen_add_outside_project(tests/released ${CMAKE_CTEST_COMMAND} --output-on-failure)

# Each folder of *_test.cc files is one program. A test.cmake in it can add to that program.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cc)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  add_executable(${folder}_test)
  codegen_add_folders(${folder}_test tests/${folder})
  target_link_libraries(${folder}_test PRIVATE codegen_test_common)
  if(CODEGEN_PRECOMPILE)
    target_precompile_headers(${folder}_test REUSE_FROM codegen_test_common)
  endif()
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  include(${folder}/test.cmake OPTIONAL)
endforeach()

include(libfuzzer/libfuzzer.cmake)
include(python/python_tests.cmake)
include(brief.cmake)
include(threads.cmake)
