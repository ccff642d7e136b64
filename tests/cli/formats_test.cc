#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>
#include <string>

#include "common/tensors.h"
#include "formats/npy.h"
#include "formats/orientation.h"
#include "formats/picture.h"
#include "formats/tensor_text.h"

namespace codegen::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using std::string_literals::operator""s;

std::string NpyFile(const std::string& header, const std::string& data, char version = 1) {
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

std::string NpyHeader(const std::string& type, const std::string& shape, bool fortran = false) {
  return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type,
                     fortran ? "True" : "False", shape);
}

TEST(Npy, WritesTheBytesThatNumPyWrites) {
  const std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(EncodeNpy(TensorOf<int16_t>({1, -2})),
            NpyFile(fmt::format("{:117}\n", header), "\1\0\xfe\xff"s));
}

TEST(Npy, ReadsEitherOrderAndEndiannessInEachVersion) {
  for (const char version : {1, 2, 3}) {
    const Tensor tensor =
        DecodeNpy(NpyFile(NpyHeader(">u2", "(2, 3)", true), "\0\1\0\4\0\2\0\5\0\3\1\0"s, version));
    EXPECT_EQ(tensor.Describe(), "u16[2, 3]");
    EXPECT_THAT(ValuesOf<uint16_t>(tensor), ElementsAre(1, 2, 3, 4, 5, 256));
  }
}

TEST(Npy, ReadsOtherWritersHeaders) {
  const std::string header = R"({"shape":(2L,),"fortran_order":False,"descr":"|b1"})";
  const Tensor flags = DecodeNpy(NpyFile(header, "\0\xff"s));
  EXPECT_EQ(std::string(flags.data<char>(), 2), "\0\1"s);
}

TEST(Npy, KeepsEveryTypeAndRank) {
  for (const DataType type : kTensorTypes) {
    for (const Shape& shape : {Shape{}, Shape{3}, Shape{0, 2}, Shape{2, 1, 2}}) {
      const Tensor tensor = Tensor::Zeros(type, shape);
      EXPECT_EQ(DecodeNpy(EncodeNpy(tensor)).Describe(), tensor.Describe());
    }
  }
}

TEST(Npy, NamesWhatIsWrong) {
  const std::pair<std::string, std::string> cases[] = {
      {NpyFile(NpyHeader("<f4", "(2,)"), "1234"), "8 bytes, but 4 follow"},
      {NpyFile(NpyHeader("<f4", "()"), "12345"), "4 bytes, but 5 follow"},
      {NpyFile(NpyHeader("<f4", "(4611686018427387904, 4)"), ""), "but 0 follow"},
      {NpyFile(NpyHeader("<f4", "(-1,)"), ""), "malformed"},
      {NpyFile(NpyHeader("<c8", "(0,)"), ""), "'<c8'"},
      {NpyFile(NpyHeader("|O", "(1,)"), "pickle"), "'|O'"},
      {NpyFile("{'descr': [('a', '<f4')], ", ""), "structured"},
      {NpyFile("{'descr': '<f4'}", ""), "malformed"},
      {NpyFile("", "", 4), "version 4"},
      {"\x93NUMPY\1", "ends inside"},
  };
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { DecodeNpy(entry.first); }, ThrowsMessage<Error>(HasSubstr(entry.second)));
  }
}

TEST(Npy, ADamagedFileIsReadWithinItsBytesOrRefused) {
  const std::string whole = NpyFile(NpyHeader("<i4", "(2, 3)", true), std::string(24, 'a'));
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string bytes = whole;
    bytes[random() % bytes.size()] = i % 2 == 0 ? whole[random() % whole.size()] : char(random());
    if (i % 5 == 0) bytes.resize(random() % bytes.size());
    try {
      EXPECT_LE(DecodeNpy(bytes).bytes(), std::ssize(bytes));
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1500);
}

Tensor Gradient(int64_t channels) {
  std::vector<uint8_t> values(24 * 16 * channels);
  for (size_t i = 0; i < values.size(); ++i) values[i] = i / channels / 16 * 8 + i % channels * 9;
  return TensorOf(values, {24, 16, channels});
}

TEST(Picture, PngIsExactAndJpegIsClose) {
  for (const int channels : {1, 2, 3, 4}) {
    const Tensor decoded = DecodePicture(EncodePng(Gradient(channels)), {});
    EXPECT_EQ(decoded.shape(), Gradient(channels).shape());
    EXPECT_EQ(ValuesOf<uint8_t>(decoded), ValuesOf<uint8_t>(Gradient(channels)));
  }
  const std::vector<uint8_t> expected = ValuesOf<uint8_t>(Gradient(3));
  const std::vector<uint8_t> actual = ValuesOf<uint8_t>(DecodePicture(EncodeJpeg(Gradient(3)), {}));
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual[i], expected[i], 3) << i;
}

TEST(Picture, WidensTo16Bits) {
  const std::string png = EncodePng(TensorOf<uint8_t>({1, 255}, {1, 2}));
  EXPECT_THAT(ValuesOf<uint16_t>(DecodePicture(png, {.is_16_bit = true})), ElementsAre(257, 65535));
}

TEST(Picture, IsTurnedAsItsExifTagSays) {
  const std::string jpeg = EncodeJpeg(Gradient(3));
  const std::string big_endian = "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0"s;
  const std::string little_endian = "II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\6\0\0\0"s;
  for (const std::string& tiff : {big_endian, little_endian}) {
    const std::string tagged = "\xff\xd8\xff\xe1\0\x1e"s + "Exif\0\0"s + tiff + jpeg.substr(2);
    EXPECT_EQ(DecodePicture(tagged, {}).Describe(), "u8[16, 24, 3]");
    for (size_t size = 0; size < 32; ++size) EXPECT_EQ(ExifOrientation(tagged.substr(0, size)), 1);
  }
  const Tensor stored = TensorOf<uint8_t>({1, 2, 3, 4, 5, 6}, {2, 3});
  const std::vector<uint8_t> shown[] = {{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1},
                                        {4, 5, 6, 1, 2, 3}, {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3},
                                        {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (int i = 0; i < 8; ++i) EXPECT_EQ(ValuesOf<uint8_t>(Upright(stored, i + 1)), shown[i]);
}

TEST(Picture, AFileCutShortIsRefused) {
  for (const std::string& whole : {EncodePng(Gradient(3)), EncodeJpeg(Gradient(3))}) {
    for (const size_t size : {size_t{4}, whole.size() / 2, whole.size() - 20}) {
      EXPECT_THROW(DecodePicture(whole.substr(0, size), {}), Error) << size;
    }
  }
}

TEST(TensorText, ShowsRowsAndTheEndsOfLargeTensors) {
  EXPECT_EQ(FormatTensor(TensorOf<int8_t>({-1, 2, 3, 4}, {2, 2})), "[[-1, 2],\n [3, 4]]");
  EXPECT_EQ(FormatTensor(FloatTensor(kF16, {0x1p-24, -65504, 1.5})),
            "[5.9604645e-08, -65504, 1.5]");
  EXPECT_EQ(FormatTensor(FloatTensor(kBF16, {-1.5})), "[-1.5]");
  EXPECT_EQ(FormatTensor(Tensor::Zeros(kU8, {5000})), "[0, 0, 0, ..., 0, 0, 0]");
}

}  // namespace
}  // namespace codegen::cli
