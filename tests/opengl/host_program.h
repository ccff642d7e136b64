#pragma once

#include <cstdint>
#include <vector>

#include "opengl/gl_state.h"

namespace codegen {

// Stands for a program that has its own OpenGL ES context, current on this thread.
class HostProgram {
 public:
  HostProgram();
  ~HostProgram();
  HostProgram(const HostProgram&) = delete;
  HostProgram& operator=(const HostProgram&) = delete;

  void MakeCurrent() const;
  void Release() const;
  bool HasComputeShaders() const;

  // An RGBA8 texture with GL's default filters, under which it is incomplete.
  GLuint MakePicture(int height, int width, const std::vector<uint8_t>& pixels) const;
  GLuint MakeTexture(GLenum format, int height, int width) const;
  std::vector<uint8_t> ReadPicture(GLuint texture, int height, int width) const;
  GLuint MakeProgram() const;

  // Sets every piece of state that would spoil someone else's drawing or copying.
  void MakeStateHostile() const;
  // Undoes as much of that as ReadPicture needs.
  void ResetPacking() const;

  const FindFunction find;

 private:
  void* display_ = nullptr;
  void* context_ = nullptr;
};

}  // namespace codegen
