find_package(GTest REQUIRED)

file(GLOB common_sources CONFIGURE_DEPENDS common/*.cc)
add_library(codegen_test_common STATIC ${common_sources})
target_include_directories(codegen_test_common PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(codegen_test_common PRIVATE
  CODEGEN_SOURCE_DIR="${PROJECT_SOURCE_DIR}" CODEGEN_BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(codegen_test_common
  PUBLIC codegen::compiler fmt::fmt GTest::gmock GTest::gtest_main)

# Each folder of *_test.cc files is one program. A test.cmake in it can add to that program.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cc)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  add_executable(${folder}_test)
  codegen_add_folders(${folder}_test tests/${folder})
  target_link_libraries(${folder}_test PRIVATE codegen_test_common)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  include(${folder}/test.cmake OPTIONAL)
endforeach()
