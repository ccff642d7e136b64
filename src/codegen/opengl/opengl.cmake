# src/runtime/opengl declares the option, and is read after this file.
function(codegen_add_opengl_backend)
  if(CODEGEN_OPENGL)
    codegen_add_folders(codegen_compiler src/codegen/opengl)
    set_property(TARGET codegen_compiler APPEND PROPERTY CODEGEN_BUILTINS RegisterOpenGLBackend)
  endif()
endfunction()
cmake_language(DEFER CALL codegen_add_opengl_backend)
