# Only the headers are needed to build: the driver's library is loaded at run time.
find_path(CODEGEN_EGL_INCLUDE_DIR EGL/eglext.h)
find_path(CODEGEN_GLES_INCLUDE_DIR GLES3/gl32.h)
set(has_gl_headers OFF)
if(CODEGEN_EGL_INCLUDE_DIR AND CODEGEN_GLES_INCLUDE_DIR)
  set(has_gl_headers ON)
endif()
option(CODEGEN_OPENGL "Build the OpenGL ES backend" ${has_gl_headers})

if(CODEGEN_OPENGL)
  if(NOT has_gl_headers)
    message(FATAL_ERROR "CODEGEN_OPENGL needs the EGL and GLES headers: libegl-dev, libgles-dev")
  endif()
  codegen_add_folders(codegen_runtime src/runtime/opengl)
  target_include_directories(codegen_runtime SYSTEM
    PRIVATE ${CODEGEN_EGL_INCLUDE_DIR} ${CODEGEN_GLES_INCLUDE_DIR})
  set_property(TARGET codegen_runtime APPEND PROPERTY CODEGEN_BUILTINS RegisterOpenGLDriver)
endif()
