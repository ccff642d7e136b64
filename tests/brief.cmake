# The tests of `./dev sanitize --brief`, which CI runs. Unoptimized and under the sanitizers, code is
# some tens of times slower, so these are the few that reach the most of it.
add_custom_target(brief_tests)

function(codegen_add_brief_test name program)
  add_test(NAME brief_${name} CONFIGURATIONS Brief COMMAND ${program} ${ARGN})
  set_tests_properties(brief_${name} PROPERTIES FAIL_REGULAR_EXPRESSION "\\] 0 tests")
  add_dependencies(brief_tests ${program})
endfunction()

# The tests in `folder` that `filter` matches, on one target.
function(codegen_add_brief_part folder target filter)
  codegen_add_brief_test(${folder} ${folder}_test --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(brief_${folder} PROPERTIES ENVIRONMENT CODEGEN_TEST_TARGETS=${target})
endfunction()

codegen_add_brief_part(cli c Npy.*:Picture.*:TensorText.*:Matcher.*)
codegen_add_brief_part(graph llvm Graph.*:ModelOn.ADenseLayer*:ModelOn.Attention*-*VeryDeep*)
codegen_add_brief_part(interp c *)
codegen_add_brief_part(ir c -Mutation.*)
codegen_add_brief_part(opencl opencl OpenCLAdoption.*)
codegen_add_brief_part(opengl opengl Adoption.*:AdoptedLaunch.*:ComputeShaders.*-*stage_compute)
codegen_add_brief_part(ops llvm Bad*:Known*:FusedSurface*)
codegen_add_brief_part(runtime c -Calls.*:Endurance.*:*EightThreads*)

foreach(example argmax block_sum histogram scan softmax)
  codegen_add_brief_test(${example} codegen_cli check ${PROJECT_SOURCE_DIR}/examples/${example}.ir
    --target c --target llvm --target opencl --target opengl)
endforeach()
codegen_add_brief_test(conform codegen_cli conform --target opengl:version=300 --jobs 1
  --filter */i64/x3 --sample 4)
codegen_add_brief_test(fuzz codegen_cli fuzz --target llvm --seed 1 --count 4 --jobs 1)
if(CODEGEN_LIBFUZZER)
  add_dependencies(brief_tests reader_fuzzers)
endif()
