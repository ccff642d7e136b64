target_include_directories(opencl_test SYSTEM PRIVATE ${CODEGEN_OPENCL_INCLUDE_DIR})

add_test(NAME opencl_image_examples COMMAND examples_test --gtest_brief=1)
set_tests_properties(opencl_image_examples PROPERTIES
  ENVIRONMENT CODEGEN_TEST_TARGETS=opencl:storage=image)

# Through the ICD loader, since the `oclgrind` command cannot intercept a library that is dlopen'ed.
find_library(CODEGEN_OCLGRIND_ICD oclgrind-rt-icd PATH_SUFFIXES oclgrind)
set(oclgrind_dir ${CMAKE_CURRENT_BINARY_DIR}/oclgrind)
file(WRITE ${oclgrind_dir}/oclgrind.icd "${CODEGEN_OCLGRIND_ICD}\n")
add_executable(oclgrind_test opencl/oclgrind/oclgrind_test.cc)
target_link_libraries(oclgrind_test PRIVATE codegen_test_common)
add_test(NAME oclgrind COMMAND oclgrind_test --gtest_brief=1)
set_tests_properties(oclgrind PROPERTIES ENVIRONMENT
  "OCL_ICD_VENDORS=${oclgrind_dir};OCLGRIND_DATA_RACES=1;OCLGRIND_LOG=${oclgrind_dir}/log")

add_test(NAME opencl_intel
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/opencl/on_intel_runtime ${PROJECT_BINARY_DIR})
set_tests_properties(opencl_intel PROPERTIES SKIP_RETURN_CODE 77)
