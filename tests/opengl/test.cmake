# The same tests on a context that has only OpenGL ES 3.0, which Mesa can pretend to be.
add_test(NAME opengl_es30 COMMAND opengl_test --gtest_brief=1 --gtest_filter=-*Compute*:*Large*)
set_tests_properties(opengl_es30 PROPERTIES
  ENVIRONMENT "MESA_GLES_VERSION_OVERRIDE=3.0;CODEGEN_TEST_TARGETS=opengl:version=300")

if(CODEGEN_WINDOW_EXAMPLE)
  add_executable(live_filter_test opengl/window/live_filter_test.cc opengl/gl_state.cc)
  target_link_libraries(live_filter_test PRIVATE codegen_test_common live_filter_scene)
  add_dependencies(live_filter_test live_filter)
  add_test(NAME live_filter COMMAND xvfb-run --auto-servernum "--server-args=-screen 0 1024x768x24"
    $<TARGET_FILE:live_filter_test> --gtest_brief=1)
endif()
