# The tests of `./dev sanitize --threads`.
add_custom_target(thread_tests)
foreach(folder cpu graph runtime)
  add_test(NAME threads_${folder} CONFIGURATIONS Threads
    COMMAND ${folder}_test --gtest_brief=1 --gtest_filter=*Threads*)
  set_tests_properties(threads_${folder} PROPERTIES FAIL_REGULAR_EXPRESSION "\\] 0 tests")
  add_dependencies(thread_tests ${folder}_test)
endforeach()
