option(CODEGEN_PYTHON "Build the Python extension, for the interpreter in Python_EXECUTABLE" OFF)
if(NOT CODEGEN_PYTHON)
  return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(codegen_python NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN codegen)
# nanobind's own sources are not ours to lint, and compile sooner as one file.
get_target_property(nanobind_library codegen_python LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX ^nanobind)
set_target_properties(${nanobind_library} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
get_target_property(nanobind_sources ${nanobind_library} SOURCES)
list(FILTER nanobind_sources INCLUDE REGEX "\\.cpp$")
set_source_files_properties(${nanobind_sources} PROPERTIES UNITY_GROUP nanobind)

codegen_add_folders(codegen_python python/bindings)
set_target_properties(codegen_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH $ORIGIN)
target_link_libraries(codegen_python PRIVATE codegen::compiler)
target_compile_definitions(codegen_python PRIVATE
  CODEGEN_VERSION="${PROJECT_VERSION}" CODEGEN_HAS_CUDA=$<BOOL:${CODEGEN_CUDA}>)

if(SKBUILD)
  install(TARGETS codegen_python DESTINATION codegen COMPONENT python)
  install(PROGRAMS $<TARGET_FILE:codegen_cli> DESTINATION codegen COMPONENT python)
  # A wheel cannot hold links, so each library goes in once, under the name that is looked for.
  foreach(library IN LISTS codegen_libraries)
    install(FILES $<TARGET_FILE:${library}> RENAME $<TARGET_SONAME_FILE_NAME:${library}>
      DESTINATION codegen COMPONENT python)
  endforeach()
else()
  # The package can then be imported from where its sources are.
  add_custom_command(TARGET codegen_python POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:codegen_python>
      ${CMAKE_CURRENT_LIST_DIR}/codegen/$<TARGET_FILE_NAME:codegen_python>
    COMMAND ${CMAKE_COMMAND} -E create_symlink ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/codegen
      ${CMAKE_CURRENT_LIST_DIR}/codegen/codegen)
endif()

# Rewrites python/codegen/_core.pyi from the bindings' signatures and docstrings.
add_custom_target(codegen_python_stub
  COMMAND ${Python_EXECUTABLE} -m nanobind.stubgen -q -P -m codegen._core -o codegen/_core.pyi
  WORKING_DIRECTORY ${CMAKE_CURRENT_LIST_DIR})
add_dependencies(codegen_python_stub codegen_python)
