cmake_minimum_required(VERSION 3.25)
project(codegen VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(CODEGEN_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CODEGEN_SELF_CONTAINED "Link LLVM, fmt and stb in, for a machine that lacks them" OFF)
option(CODEGEN_PRECOMPILE "Precompile the standard headers" OFF)

add_compile_options(-Wall -Wextra -ffp-contract=off)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
set(codegen_fmt fmt::fmt)
if(CODEGEN_SELF_CONTAINED)
  set(codegen_fmt fmt::fmt-header-only)
endif()

# Adds the sources of each folder, and not of its subfolders, to `target`.
function(codegen_add_folders target)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()

# Precompiles the headers that most of our files include, and those given, for `target`.
function(codegen_precompile target)
  if(CODEGEN_PRECOMPILE)
    set(headers algorithm array bit chrono cmath filesystem functional map memory mutex numeric
      optional set span sstream string unordered_map unordered_set variant vector fmt/format.h ${ARGN})
    list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
    target_precompile_headers(${target} PRIVATE ${headers})
  endif()
endfunction()

# One of the shared libraries that are installed side by side. `codegen_libraries` lists them.
function(codegen_add_library target)
  add_library(${target} SHARED)
  # Before 1.0 a minor release may change the binary interface.
  set_target_properties(${target} PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH $ORIGIN
    INSTALL_RPATH_USE_LINK_PATH ON)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE src)
  target_link_libraries(${target} PRIVATE ${codegen_fmt} Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE -ffunction-sections -fvisibility-inlines-hidden)
  target_link_options(${target} PRIVATE LINKER:--build-id LINKER:--gc-sections
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  set(codegen_libraries ${codegen_libraries} ${target} PARENT_SCOPE)
endfunction()

set(codegen_libraries "")
foreach(library runtime compiler)
  codegen_add_library(codegen_${library})
  add_library(codegen::${library} ALIAS codegen_${library})
  set_target_properties(codegen_${library} PROPERTIES EXPORT_NAME ${library})
  codegen_precompile(codegen_${library})
endforeach()
target_link_libraries(codegen_compiler PUBLIC codegen_runtime)

codegen_add_folders(codegen_runtime src/support src/target src/runtime)
file(GLOB_RECURSE compiler_sources CONFIGURE_DEPENDS
  src/ir/*.cc src/interp/*.cc src/transform/*.cc src/testing/*.cc src/ops/*.cc src/graph/*.cc
  src/tune/*.cc)
target_sources(codegen_compiler PRIVATE ${compiler_sources})
codegen_add_folders(codegen_compiler src/codegen)

# Each part with dependencies of its own finds them, and adds itself, in a file beside its sources.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS src/*.cmake tools/*.cmake bench/*.cmake examples/*.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()

include(python/python.cmake)
include(cmake/CodegenKernels.cmake)

if(CODEGEN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/Install.cmake)
include(cmake/Unity.cmake)
