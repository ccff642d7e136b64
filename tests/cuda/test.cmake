# One library stands in for both the driver and NVRTC. The sanitizers cannot follow its coroutines.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  set(emulator ${CMAKE_CURRENT_BINARY_DIR}/cuda_emulator/libcuda.so.1)
  cmake_path(GET emulator PARENT_PATH emulator_dir)
  add_library(cuda_emulator SHARED)
  codegen_add_folders(cuda_emulator tests/cuda/emulator)
  target_link_libraries(cuda_emulator PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
  target_compile_definitions(cuda_emulator PRIVATE
    EMULATOR_COMPILER="${CMAKE_CXX_COMPILER}" EMULATOR_LIBRARY="${emulator}"
    EMULATOR_PRELUDE="${CMAKE_CURRENT_LIST_DIR}/emulator/kernel_prelude.inc")
  set_target_properties(cuda_emulator PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${emulator_dir})

  add_test(NAME cuda_emulated COMMAND cuda_test --gtest_brief=1 --gtest_filter=Cuda.*)
  set_tests_properties(cuda_emulated PROPERTIES ENVIRONMENT
    "LD_LIBRARY_PATH=${emulator_dir};CODEGEN_NVRTC=${emulator};CODEGEN_TEST_TARGETS=cuda")
endif()
