#pragma once

#include <functional>
#include <vector>

#include "runtime/opengl/context.h"

namespace codegen::opengl {

// For as long as it exists, a caller's context has the state that Context::Run promises. Afterwards
// that state, and every binding that our work changes, is as it was.
class BorrowedState {
 public:
  BorrowedState(const Context& context, Footprint footprint);
  ~BorrowedState();
  BorrowedState(const BorrowedState&) = delete;
  BorrowedState& operator=(const BorrowedState&) = delete;

 private:
  void PauseTransformFeedback();
  void BorrowDrawing();
  void Disable(GLenum capability);
  void ResetRenderTargets(const Capabilities& capabilities);
  void ResetPixelTransfers();
  void BorrowTextureUnits(int count);
  void BorrowStorageBindings(int count);
  void KeepBuffer(GLenum target, GLenum query);
  GLuint Name(GLenum query) const { return static_cast<GLuint>(gl_.Integer(query)); }

  const Api& gl_;
  // Run last to first.
  std::vector<std::function<void()>> undo_;
};

}  // namespace codegen::opengl
