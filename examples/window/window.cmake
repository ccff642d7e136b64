find_package(glfw3 3.3 QUIET)
find_library(CODEGEN_GLES_LIBRARY GLESv2)
set(has_window_libraries OFF)
if(CODEGEN_OPENGL AND glfw3_FOUND AND CODEGEN_GLES_LIBRARY)
  set(has_window_libraries ${PROJECT_IS_TOP_LEVEL})
endif()
option(CODEGEN_WINDOW_EXAMPLE "Build live_filter, which needs GLFW" ${has_window_libraries})

if(CODEGEN_WINDOW_EXAMPLE)
  set(filter_file ${CMAKE_CURRENT_LIST_DIR}/edges.ir)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${filter_file})
  file(READ ${filter_file} filter_text)
  file(CONFIGURE OUTPUT window/edges_ir.h @ONLY
    CONTENT "#pragma once\ninline constexpr char kEdgesSource[] = R\"ir(@filter_text@)ir\";\n")

  add_library(live_filter_scene STATIC ${CMAKE_CURRENT_LIST_DIR}/scene.cc)
  target_include_directories(live_filter_scene
    PUBLIC ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_BINARY_DIR}/window)
  target_link_libraries(live_filter_scene PUBLIC codegen::compiler glfw ${CODEGEN_GLES_LIBRARY})
  add_executable(live_filter ${CMAKE_CURRENT_LIST_DIR}/main.cc)
  target_link_libraries(live_filter PRIVATE live_filter_scene)
endif()
