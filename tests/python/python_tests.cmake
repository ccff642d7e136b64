# Each folder of *_test.py files is one test, python_FOLDER.
if(NOT CODEGEN_PYTHON)
  return()
endif()

file(GLOB python_folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}
  ${CMAKE_CURRENT_LIST_DIR}/*/*_test.py)
list(TRANSFORM python_folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES python_folders)
foreach(folder IN LISTS python_folders)
  add_test(NAME python_${folder}
    COMMAND ${Python_EXECUTABLE} -m pytest -q ${CMAKE_CURRENT_LIST_DIR}/${folder}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # pytest's status is 5 if every file needs a package that is not installed.
  set_tests_properties(python_${folder} PROPERTIES
    SKIP_RETURN_CODE 5 ENVIRONMENT
    "CODEGEN_TOY_PLUGIN=$<TARGET_FILE:toy_plugin>;CODEGEN_MOODY_PLUGIN=$<TARGET_FILE:moody_plugin>")
endforeach()
