#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "codegen/runtime/opengl.h"
#include "common/expect.h"
#include "common/tensors.h"
#include "opengl/host_program.h"
#include "opengl/shader_targets.h"

namespace codegen {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr int kHeight = 5;
constexpr int kWidth = 7;

constexpr std::string_view kFilters = R"(
func mirror(a: u8[h, w, 4] image, out b: u8[h, w, 4] image) {
  parallel y in 0..h, x in 0..w, c in 0..4 { b[y, x, c] = a[y, w - 1 - x, c] + 1 }
}
func mirror_plain(a: u8[h, w, 4], out b: u8[h, w, 4]) {
  parallel y in 0..h, x in 0..w, c in 0..4 { b[y, x, c] = a[y, w - 1 - x, c] + 1 }
}
func brighten_left(inout a: u8[h, w, 4] image) {
  parallel y in 0..h, x in 0..w / 2, c in 0..4 { a[y, x, c] = a[y, x, c] + 100 }
}
func pick(a: u8[h, w, 4], rows: i32[n], out b: u8[n]) {
  parallel i in 0..n { b[i] = a[index(rows[i]), 0, 1] }
})";

std::vector<uint8_t> Ramp(uint8_t first) {
  std::vector<uint8_t> pixels(size_t{4} * kHeight * kWidth);
  std::iota(pixels.begin(), pixels.end(), first);
  return pixels;
}

std::vector<uint8_t> Mirrored(const std::vector<uint8_t>& pixels) {
  std::vector<uint8_t> result;
  for (int i = 0; i < std::ssize(pixels); ++i) {
    const int x = i / 4 % kWidth;
    result.push_back(pixels[i + 4 * (kWidth - 1 - 2 * x)] + 1);
  }
  return result;
}

auto Refuses(const std::string& reason) { return ThrowsMessage<Error>(HasSubstr(reason)); }

class Adopting {
 protected:
  Tensor Wrap(GLuint texture, DataType type = kU8) const {
    return WrapOpenGLTexture(device_, texture, type, kHeight, kWidth);
  }
  GLuint Picture(uint8_t first) const { return host_.MakePicture(kHeight, kWidth, Ramp(first)); }
  std::vector<uint8_t> Read(GLuint texture) const {
    return host_.ReadPicture(texture, kHeight, kWidth);
  }

  HostProgram host_;
  const FindFunction& find = host_.find;
  std::shared_ptr<Device> device_ = AdoptOpenGLContext(find);
};

class AdoptedLaunch : public TargetTest, protected Adopting {
 protected:
  Module module_ = Build(Parse(kFilters), GetParam()).On(device_);
};
CODEGEN_INSTANTIATE_FOR_TARGETS(AdoptedLaunch, ShaderTargets());

TEST_P(AdoptedLaunch, WorksUnderHostileStateAndRestoresIt) {
  for (const char* name : {"mirror", "mirror_plain"}) {
    const HostProgram host;
    const GLuint in = host.MakePicture(kHeight, kWidth, Ramp(120));
    const GLuint out = host.MakePicture(kHeight, kWidth, Ramp(0));
    host.MakeStateHostile();
    const GLState before = ReadGLState(find);
    ASSERT_EQ(before.at("error")[0], GL_NO_ERROR);

    device_ = AdoptOpenGLContext(find);
    const Module module = module_.On(device_);
    module[name]({{"a", Wrap(in)}, {"b", Wrap(out)}});
    const Tensor picked = module["pick"]({{"a", Wrap(in)}, {"rows", TensorOf<int32_t>({2, 0})}})[0];
    EXPECT_EQ(ValuesOf<uint8_t>(picked), (std::vector<uint8_t>{121 + 8 * kWidth, 121}));
    EXPECT_THAT([&] { Wrap(in, kF32); }, Refuses("RGBA32F"));

    EXPECT_EQ(ReadGLState(find), before) << name;
    host.ResetPacking();
    EXPECT_EQ(host.ReadPicture(out, kHeight, kWidth), Mirrored(Ramp(120))) << name;
  }
}

TEST_P(AdoptedLaunch, SeesWhatTheOwnerWritesBetweenLaunches) {
  const GLuint in = Picture(0);
  const GLuint out = Picture(0);
  const std::vector<Argument> arguments = {Wrap(in), Wrap(out)};
  uint8_t first = 0;
  for (const char* name : {"mirror", "mirror_plain", "mirror_plain", "mirror"}) {
    const std::vector<uint8_t> pixels = Ramp(first += 10);
    CODEGEN_GL(BindTexture)(GL_TEXTURE_2D, in);
    const auto update = CODEGEN_GL(TexSubImage2D);
    update(GL_TEXTURE_2D, 0, 0, 0, kWidth, kHeight, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
    module_[name].Launch(arguments);
    EXPECT_EQ(Read(out), Mirrored(pixels)) << name;
  }
}

TEST_P(AdoptedLaunch, UpdatesPartOfATextureInPlace) {
  const GLuint texture = Picture(0);
  for (int i = 0; i < 2; ++i) module_["brighten_left"]({{"a", Wrap(texture)}});
  std::vector<uint8_t> expected = Ramp(0);
  for (int i = 0; i < std::ssize(expected); ++i) {
    if (i / 4 % kWidth < kWidth / 2) expected[i] += 200;
  }
  EXPECT_EQ(Read(texture), expected);
}

TEST_P(AdoptedLaunch, RefusesOneTextureAsInputAndOutput) {
  const GLuint texture = Picture(3);
  const Arguments arguments = {{"a", Wrap(texture)}, {"b", Wrap(texture)}};
  EXPECT_THAT([&] { module_["mirror"](arguments); }, Refuses("overlap"));
  EXPECT_EQ(Read(texture), Ramp(3));
}

class Adoption : public testing::Test, protected Adopting {};

TEST_F(Adoption, EveryFormatKeepsItsBits) {
  const std::pair<GLenum, DataType> formats[] = {
      {GL_RGBA8, kU8},     {GL_RGBA8UI, kU8},  {GL_RGBA8I, kI8},
      {GL_RGBA16UI, kU16}, {GL_RGBA16I, kI16}, {GL_RGBA32UI, kU32},
      {GL_RGBA32I, kI32},  {GL_RGBA16F, kF16}, {GL_RGBA32F, kF32}};
  for (const auto& [format, type] : formats) {
    const Tensor texture = Wrap(host_.MakeTexture(format, kHeight, kWidth), type);
    const Tensor sent = Tensor::Empty(type, texture.shape());
    // No float among these is a NaN or a denormal.
    for (int i = 0; i < sent.bytes(); ++i)
      sent.data<uint8_t>()[i] = 0x10 + i % 0x60 + i % 3 / 2 * 0x80;
    texture.CopyFrom(sent);
    const Tensor received = texture.CopyTo();
    EXPECT_TRUE(std::equal(sent.host_data(), sent.host_data() + sent.bytes(), received.host_data()))
        << type.ToString();
  }
}

TEST_F(Adoption, RefusesWrongFormats) {
  const std::pair<GLenum, std::string> formats[] = {{GL_RGB8, "RGB8"},
                                                    {GL_R32F, "R32F"},
                                                    {GL_SRGB8_ALPHA8, "SRGBA8"},
                                                    {GL_RGBA16F, "RGBA16F"},
                                                    {GL_RGBA8I, "RGBA8I"},
                                                    {GL_RGB10_A2, "R10G10B10A2"},
                                                    {GL_RGBA8_SNORM, "RGBA8_SNORM"},
                                                    {GL_DEPTH_COMPONENT16, "not a color image"}};
  for (const auto& [format, name] : formats) {
    const GLuint texture = host_.MakeTexture(format, kHeight, kWidth);
    EXPECT_THAT([&] { Wrap(texture); },
                Refuses("is " + name + ", but a tensor of u8 needs RGBA8 or RGBA8UI"));
  }
  EXPECT_THAT([&] { Wrap(Picture(0), kF64); }, Refuses("no texture format for f64"));
}

TEST_F(Adoption, RefusesWrongSizes) {
  for (const auto& [more_rows, more_columns] : {std::pair{1, 0}, {0, 1}, {-1, 0}, {0, -1}}) {
    const GLuint texture = host_.MakeTexture(GL_RGBA8, kHeight + more_rows, kWidth + more_columns);
    EXPECT_THAT([&] { Wrap(texture); }, Refuses("not 7 wide and 5 high"));
  }
  EXPECT_THAT([&] { WrapOpenGLTexture(device_, Picture(0), kU8, 0, 7); }, Refuses("0 high"));
  EXPECT_THAT([&] { WrapOpenGLTexture(device_, Picture(0), kU8, 1, 1 << 20); }, Refuses("limit"));
}

TEST_F(Adoption, RefusesWhatIsNotAPlainTexture) {
  EXPECT_THAT([&] { Wrap(999); }, Refuses("no texture 999"));
  GLuint texture = 0;
  CODEGEN_GL(GenTextures)(1, &texture);
  CODEGEN_GL(BindTexture)(GL_TEXTURE_3D, texture);
  EXPECT_THAT([&] { Wrap(texture); }, Refuses("not a GL_TEXTURE_2D"));
  texture = Picture(0);
  CODEGEN_GL(TexParameteri)(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_B, GL_RED);
  EXPECT_THAT([&] { Wrap(texture); }, Refuses("swizzle"));
  texture = Picture(0);
  CODEGEN_GL(TexParameteri)(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1);
  EXPECT_THAT([&] { Wrap(texture); }, Refuses("base level"));

  texture = Picture(0);
  const Tensor tensor = Wrap(texture);
  CODEGEN_GL(DeleteTextures)(1, &texture);
  EXPECT_THAT([&] { tensor.CopyTo(); }, Refuses("no texture"));
  EXPECT_THAT([&] { WrapOpenGLTexture(OpenDevice("opengl"), Picture(0), kU8, kHeight, kWidth); },
              Refuses("AdoptOpenGLContext"));
}

TEST_F(Adoption, NeedsItsOwnContext) {
  const Tensor tensor = Wrap(Picture(9));
  std::thread([&] { EXPECT_THAT([&] { tensor.CopyTo(); }, Refuses("not current")); }).join();
  {
    const HostProgram other;
    const auto other_device = AdoptOpenGLContext(find);
    EXPECT_THAT([&] { tensor.CopyTo(); }, Refuses("not current"));
  }
  EXPECT_THAT([&] { AdoptOpenGLContext(find); }, Refuses("no OpenGL context is current"));
  host_.MakeCurrent();
  EXPECT_EQ(ValuesOf<uint8_t>(tensor), Ramp(9));
}

TEST_F(Adoption, ReportsTheOwnersErrorAsTheOwners) {
  const Tensor tensor = Wrap(Picture(9));
  CODEGEN_GL(Enable)(GL_RED);
  EXPECT_THAT([&] { tensor.CopyTo(); }, Refuses("GL_INVALID_ENUM from an earlier call"));
  EXPECT_EQ(ValuesOf<uint8_t>(tensor), Ramp(9));
}

TEST_F(Adoption, DoesNotLoseADeletedProgram) {
  const GLuint program = host_.MakeProgram();
  CODEGEN_GL(UseProgram)(program);
  CODEGEN_GL(DeleteProgram)(program);
  EXPECT_THAT([&] { device_->Synchronize(); }, Refuses("deleted but still in use"));
  EXPECT_TRUE(CODEGEN_GL(IsProgram)(program));
}

TEST_F(Adoption, LeavesAWrappedTextureToItsOwner) {
  const GLuint texture = Picture(4);
  Wrap(texture).CopyTo();
  device_->Synchronize();
  EXPECT_EQ(Read(texture), Ramp(4));
}

TEST_F(Adoption, TheHeadlessDeviceLeavesTheThreadsContextAlone) {
  host_.MakeStateHostile();
  const GLState before = ReadGLState(find);
  EXPECT_EQ(ValuesOf<uint8_t>(TensorOf(Ramp(1)).CopyTo(OpenDevice("opengl"))), Ramp(1));
  EXPECT_EQ(ReadGLState(find), before);
}

}  // namespace
}  // namespace codegen
