# A backend outside the tree: it sees only the installed package. docs/new-backend.md explains it.
cmake_minimum_required(VERSION 3.25)
project(codegen_vulkan LANGUAGES C CXX)

find_package(codegen REQUIRED)
find_package(fmt REQUIRED)
find_package(VulkanHeaders REQUIRED)
# glslang's package uses these three without looking for them.
find_package(Threads REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(SPIRV-Tools-link REQUIRED)
find_package(glslang REQUIRED)

add_library(codegen_vulkan MODULE generator.cc device.cc spirv.cc)
set_target_properties(codegen_vulkan PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_compile_options(codegen_vulkan PRIVATE -Wall -Wextra)
# Vulkan drivers have their own copies of the SPIR-V tools, and must not find ours.
target_link_options(codegen_vulkan PRIVATE LINKER:--exclude-libs,ALL)
target_link_libraries(codegen_vulkan PRIVATE
  codegen::compiler fmt::fmt Vulkan::Headers ${CMAKE_DL_LIBS}
  glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits)
