if(TARGET codegen_onednn)
  target_link_libraries(ops_test PRIVATE codegen_onednn)
endif()
