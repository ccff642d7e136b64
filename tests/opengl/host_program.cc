#include "opengl/host_program.h"

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include "codegen/runtime/driver_support.h"

#define CODEGEN_EGL(name) EglLibrary().Get<decltype(egl##name)>("egl" #name)

namespace codegen {
namespace {

const SharedLibrary& EglLibrary() {
  static const SharedLibrary kLibrary("libEGL.so.1", "install libegl1");
  return kLibrary;
}

void* FindInEgl(const char* name) {
  return reinterpret_cast<void*>(CODEGEN_EGL(GetProcAddress)(name));
}

EGLDisplay OpenDisplay() {
  const auto query = reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(FindInEgl("eglQueryDevicesEXT"));
  std::array<EGLDeviceEXT, 16> devices = {};
  EGLint count = 0;
  query(devices.size(), devices.data(), &count);
  for (EGLint i = 0; i < count; ++i) {
    EGLDisplay display = CODEGEN_EGL(GetPlatformDisplay)(EGL_PLATFORM_DEVICE_EXT, devices[i], {});
    if (CODEGEN_EGL(Initialize)(display, nullptr, nullptr)) return display;
  }
  throw Error("EGL has no device");
}

}  // namespace

HostProgram::HostProgram() : find(FindInEgl), display_(OpenDisplay()) {
  const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
  context_ = CODEGEN_EGL(CreateContext)(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
  if (context_ == EGL_NO_CONTEXT) throw Error("cannot create a context");
  MakeCurrent();
}

HostProgram::~HostProgram() {
  Release();
  CODEGEN_EGL(DestroyContext)(display_, context_);
}

void HostProgram::MakeCurrent() const {
  CODEGEN_EGL(MakeCurrent)(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_);
}

void HostProgram::Release() const {
  CODEGEN_EGL(MakeCurrent)(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
}

bool HostProgram::HasComputeShaders() const {
  GLint minor_version = 0;
  CODEGEN_GL(GetIntegerv)(GL_MINOR_VERSION, &minor_version);
  return minor_version >= 1;
}

GLuint HostProgram::MakePicture(int height, int width, const std::vector<uint8_t>& pixels) const {
  GLuint texture = 0;
  CODEGEN_GL(GenTextures)(1, &texture);
  CODEGEN_GL(BindTexture)(GL_TEXTURE_2D, texture);
  const auto upload = CODEGEN_GL(TexImage2D);
  upload(GL_TEXTURE_2D, 0, GL_RGBA, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
  return texture;
}

GLuint HostProgram::MakeTexture(GLenum format, int height, int width) const {
  GLuint texture = 0;
  CODEGEN_GL(GenTextures)(1, &texture);
  CODEGEN_GL(BindTexture)(GL_TEXTURE_2D, texture);
  CODEGEN_GL(TexStorage2D)(GL_TEXTURE_2D, 1, format, width, height);
  return texture;
}

std::vector<uint8_t> HostProgram::ReadPicture(GLuint texture, int height, int width) const {
  GLuint framebuffer = 0;
  CODEGEN_GL(GenFramebuffers)(1, &framebuffer);
  CODEGEN_GL(BindFramebuffer)(GL_FRAMEBUFFER, framebuffer);
  CODEGEN_GL(FramebufferTexture2D)(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
  std::vector<uint8_t> pixels(size_t{4} * height * width);
  CODEGEN_GL(ReadPixels)(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
  CODEGEN_GL(DeleteFramebuffers)(1, &framebuffer);
  return pixels;
}

GLuint HostProgram::MakeProgram() const {
  const GLuint program = CODEGEN_GL(CreateProgram)();
  for (const GLenum stage : {GL_VERTEX_SHADER, GL_FRAGMENT_SHADER}) {
    const char* source = stage == GL_VERTEX_SHADER
                             ? "#version 300 es\nvoid main() { gl_Position = vec4(1); }"
                             : "#version 300 es\nvoid main() {}";
    const GLuint shader = CODEGEN_GL(CreateShader)(stage);
    CODEGEN_GL(ShaderSource)(shader, 1, &source, nullptr);
    CODEGEN_GL(CompileShader)(shader);
    CODEGEN_GL(AttachShader)(program, shader);
  }
  const char* recorded = "gl_Position";
  CODEGEN_GL(TransformFeedbackVaryings)(program, 1, &recorded, GL_INTERLEAVED_ATTRIBS);
  CODEGEN_GL(LinkProgram)(program);
  return program;
}

void HostProgram::MakeStateHostile() const {
  const auto make = [](decltype(&glGenBuffers) generate) {
    GLuint name = 0;
    generate(1, &name);
    return name;
  };
  const auto bind_new_buffer = [&](GLenum target) {
    const GLuint buffer = make(CODEGEN_GL(GenBuffers));
    CODEGEN_GL(BindBuffer)(target, buffer);
    CODEGEN_GL(BufferData)(target, 1024, nullptr, GL_DYNAMIC_DRAW);
    return buffer;
  };
  for (const GLenum capability : {GL_BLEND, GL_CULL_FACE, GL_DEPTH_TEST, GL_RASTERIZER_DISCARD,
                                  GL_SAMPLE_COVERAGE, GL_SCISSOR_TEST, GL_STENCIL_TEST}) {
    CODEGEN_GL(Enable)(capability);
  }
  CODEGEN_GL(BlendFunc)(GL_ZERO, GL_ONE);
  CODEGEN_GL(CullFace)(GL_FRONT_AND_BACK);
  CODEGEN_GL(DepthFunc)(GL_NEVER);
  CODEGEN_GL(StencilFunc)(GL_NEVER, 0, 0);
  CODEGEN_GL(SampleCoverage)(0, GL_FALSE);
  CODEGEN_GL(Scissor)(1, 1, 1, 1);
  CODEGEN_GL(Viewport)(5, 6, 7, 8);
  CODEGEN_GL(ColorMask)(GL_FALSE, GL_TRUE, GL_FALSE, GL_FALSE);
  for (const GLenum name :
       {GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_SKIP_PIXELS, GL_PACK_SKIP_ROWS,
        GL_UNPACK_ALIGNMENT, GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_ROW_LENGTH, GL_UNPACK_SKIP_IMAGES,
        GL_UNPACK_SKIP_PIXELS, GL_UNPACK_SKIP_ROWS}) {
    CODEGEN_GL(PixelStorei)(name, 8);
  }
  for (const GLenum target :
       {GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, GL_PIXEL_PACK_BUFFER, GL_PIXEL_UNPACK_BUFFER}) {
    bind_new_buffer(target);
  }
  if (HasComputeShaders()) {
    const GLenum storage = GL_SHADER_STORAGE_BUFFER;
    CODEGEN_GL(BindBufferBase)(storage, 0, bind_new_buffer(storage));
    CODEGEN_GL(BindBufferRange)(storage, 1, bind_new_buffer(storage), 256, 512);
    bind_new_buffer(storage);
  }
  for (int unit = 0; unit < 4; ++unit) {
    CODEGEN_GL(ActiveTexture)(GL_TEXTURE0 + unit);
    CODEGEN_GL(BindTexture)(GL_TEXTURE_2D, make(CODEGEN_GL(GenTextures)));
    CODEGEN_GL(BindTexture)(GL_TEXTURE_2D_ARRAY, make(CODEGEN_GL(GenTextures)));
    CODEGEN_GL(BindSampler)(unit, make(CODEGEN_GL(GenSamplers)));
  }
  CODEGEN_GL(BindFramebuffer)(GL_READ_FRAMEBUFFER, make(CODEGEN_GL(GenFramebuffers)));
  CODEGEN_GL(BindFramebuffer)(GL_DRAW_FRAMEBUFFER, make(CODEGEN_GL(GenFramebuffers)));

  // No draw is allowed from a mapped buffer.
  CODEGEN_GL(BindVertexArray)(make(CODEGEN_GL(GenVertexArrays)));
  bind_new_buffer(GL_ARRAY_BUFFER);
  CODEGEN_GL(VertexAttribPointer)(0, 4, GL_FLOAT, GL_FALSE, 0, nullptr);
  CODEGEN_GL(EnableVertexAttribArray)(0);
  CODEGEN_GL(MapBufferRange)(GL_ARRAY_BUFFER, 0, 16, GL_MAP_WRITE_BIT);

  const GLenum feedback = GL_TRANSFORM_FEEDBACK_BUFFER;
  CODEGEN_GL(UseProgram)(MakeProgram());
  CODEGEN_GL(BindBufferBase)(feedback, 0, bind_new_buffer(feedback));
  CODEGEN_GL(BeginTransformFeedback)(GL_LINES);
}

void HostProgram::ResetPacking() const {
  for (const GLenum name : {GL_PACK_ROW_LENGTH, GL_PACK_SKIP_PIXELS, GL_PACK_SKIP_ROWS}) {
    CODEGEN_GL(PixelStorei)(name, 0);
  }
  CODEGEN_GL(PixelStorei)(GL_PACK_ALIGNMENT, 4);
  CODEGEN_GL(BindBuffer)(GL_PIXEL_PACK_BUFFER, 0);
}

}  // namespace codegen
