"""A matrix product with one channel a texel and one result a fragment, in a context of its own."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np

from peers.race import Work

_VERTEX = """#version 300 es
void main() { gl_Position = vec4(ivec2(gl_VertexID & 1, gl_VertexID >> 1) * 4 - 1, 0, 1); }
"""
# Every tensor is flat, in rows of 1024 texels.
_FRAGMENT = """#version 300 es
precision highp float;
precision highp int;
uniform highp sampler2D a, b;
out float c;
float Fetch(highp sampler2D t, int i) { return texelFetch(t, ivec2(i & 1023, i >> 10), 0).r; }
void main() {
  int at = int(gl_FragCoord.y) * 1024 + int(gl_FragCoord.x);
  c = 0.0;
  for (int p = 0; p < SIDE; ++p)
    c += Fetch(a, at / SIDE * SIDE + p) * Fetch(b, p * SIDE + at % SIDE);
}
"""
_WIDTH = 1024

_EGL_PLATFORM_DEVICE, _EGL_CONTEXT_MAJOR_VERSION, _EGL_NONE = 0x313F, 0x3098, 0x3038
_RENDERER, _TRIANGLES, _VERTEX_SHADER, _FRAGMENT_SHADER = 0x1F01, 4, 0x8B31, 0x8B30
_TEXTURE_2D, _TEXTURE0, _MIN_FILTER, _MAG_FILTER, _NEAREST = 0xDE1, 0x84C0, 0x2801, 0x2800, 0x2600
_R32F, _RED, _RGBA, _FLOAT = 0x822E, 0x1903, 0x1908, 0x1406
_FRAMEBUFFER, _COLOR_ATTACHMENT0 = 0x8D40, 0x8CE0


class _Context:
    def __init__(self, renderer: str) -> None:
        self._find = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
        self._find.restype = ctypes.c_void_p
        devices, count = (ctypes.c_void_p * 16)(), ctypes.c_int()
        self("eglQueryDevicesEXT", len(devices), devices, ctypes.byref(count))
        for device in map(ctypes.c_void_p, devices[: count.value]):
            self._display = self("eglGetPlatformDisplayEXT", _EGL_PLATFORM_DEVICE, device, None)
            self("eglInitialize", self._display, None, None)
            wanted = (ctypes.c_int * 3)(_EGL_CONTEXT_MAJOR_VERSION, 3, _EGL_NONE)
            self._context = self("eglCreateContext", self._display, None, None, wanted)
            self.make_current()
            if (
                self._context
                and ctypes.string_at(self("glGetString", _RENDERER)).decode() == renderer
            ):
                return
        raise RuntimeError(f"EGL has no device named {renderer}")

    def __call__(self, name: str, *arguments: Any) -> ctypes.c_void_p:
        function = ctypes.CFUNCTYPE(ctypes.c_void_p)(self._find(name.encode()))
        return ctypes.c_void_p(function(*arguments))

    def make_current(self) -> None:
        self("eglMakeCurrent", self._display, None, None, self._context)

    def new(self, generator: str) -> int:
        name = ctypes.c_uint()
        self(generator, 1, ctypes.byref(name))
        return name.value


def matmul(renderer: str, a: Any, b: Any) -> tuple[Work, Any]:
    """The work of multiplying two square matrices, and their product."""
    gl, height = _Context(renderer), a.size // _WIDTH
    program = gl("glCreateProgram")
    fragment = _FRAGMENT.replace("SIDE", str(len(a)))
    for kind, text in ((_VERTEX_SHADER, _VERTEX), (_FRAGMENT_SHADER, fragment)):
        shader = gl("glCreateShader", kind)
        gl("glShaderSource", shader, 1, ctypes.byref(ctypes.c_char_p(text.encode())), None)
        gl("glCompileShader", shader)
        gl("glAttachShader", program, shader)
    gl("glLinkProgram", program)
    gl("glUseProgram", program)
    gl("glUniform1i", gl("glGetUniformLocation", program, b"b"), 1)
    for unit, data in enumerate((a.ctypes, b.ctypes, None)):
        texture = gl.new("glGenTextures")
        gl("glActiveTexture", _TEXTURE0 + unit)
        gl("glBindTexture", _TEXTURE_2D, texture)
        gl("glTexImage2D", _TEXTURE_2D, 0, _R32F, _WIDTH, height, 0, _RED, _FLOAT, data)
        for which in (_MIN_FILTER, _MAG_FILTER):
            gl("glTexParameteri", _TEXTURE_2D, which, _NEAREST)
    gl("glBindFramebuffer", _FRAMEBUFFER, gl.new("glGenFramebuffers"))
    gl("glFramebufferTexture2D", _FRAMEBUFFER, _COLOR_ATTACHMENT0, _TEXTURE_2D, texture, 0)
    gl("glViewport", 0, 0, _WIDTH, height)

    def draw() -> None:
        gl.make_current()
        gl("glDrawArrays", _TRIANGLES, 0, 3)
        gl("glFinish")

    draw()
    texels = np.empty((*a.shape, 4), np.float32)
    gl("glReadPixels", 0, 0, _WIDTH, height, _RGBA, _FLOAT, texels.ctypes)
    return Work(draw), texels[..., 0]
