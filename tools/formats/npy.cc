#include "formats/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>

#include "codegen/support/error.h"

namespace codegen::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderAlignment = 64;

// NumPy's name for a type, without the byte order: "f4".
std::string TypeName(DataType type) {
  char kind = 'f';
  if (type.is_bool()) kind = 'b';
  if (type.is_integer()) kind = type.is_signed() ? 'i' : 'u';
  if (type == kBF16) kind = 'V';
  return fmt::format("{}{}", kind, type.bytes());
}

struct Header {
  DataType type;
  bool is_big_endian = false;
  bool is_fortran_order = false;
  Shape shape;
};

// Reads the Python dictionary that describes the array.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header Parse() {
    std::optional<std::string_view> type;
    std::optional<bool> is_fortran_order;
    std::optional<Shape> shape;
    Expect("{");
    while (!Accept("}")) {
      const std::string_view key = String();
      Expect(":");
      if (key == "descr") {
        if (Accept("[")) throw Error("it holds a structured array, not plain numbers");
        type = String();
      } else if (key == "fortran_order") {
        is_fortran_order = Accept("True");
        if (!*is_fortran_order) Expect("False");
      } else if (key == "shape") {
        shape = Tuple();
      } else {
        throw Malformed();
      }
      Accept(",");
    }
    if (!type || !is_fortran_order || !shape) throw Malformed();
    return {TypeOf(*type), type->starts_with('>'), *is_fortran_order, std::move(*shape)};
  }

 private:
  static Error Malformed() { return Error("its .npy header is malformed"); }

  static DataType TypeOf(std::string_view text) {
    const std::string_view name = text.substr(text.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto* type = std::ranges::find(kTensorTypes, name, TypeName);
    if (type != std::end(kTensorTypes)) return *type;
    throw Error(
        fmt::format("its type '{}' is not a bool, an integer or a float of up to 64 bits", text));
  }

  void SkipSpace() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool Accept(std::string_view token) {
    SkipSpace();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void Expect(std::string_view token) {
    if (!Accept(token)) throw Malformed();
  }

  std::string_view String() {
    const char* quote = Accept("\"") ? "\"" : "'";
    if (*quote == '\'') Expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    Expect(quote);
    return text;
  }

  Shape Tuple() {
    Shape extents;
    Expect("(");
    while (!Accept(")")) {
      int64_t extent = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc() || extent < 0) throw Malformed();
      rest_.remove_prefix(end - rest_.data());
      extents.push_back(extent);
      Accept("L");  // From Python 2.
      Accept(",");
    }
    return extents;
  }

  std::string_view rest_;
};

std::string_view Take(std::string_view& bytes, size_t count) {
  if (bytes.size() < count) throw Error("it ends inside its .npy header");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

Header TakeHeader(std::string_view& bytes) {
  if (Take(bytes, kMagic.size()) != kMagic) throw Error("it is not a .npy file");
  const int version = static_cast<unsigned char>(Take(bytes, 2)[0]);
  if (version < 1 || version > 3) throw Error(fmt::format(".npy version {} is unknown", version));
  const std::string_view length_bytes = Take(bytes, version == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  return HeaderParser(Take(bytes, length)).Parse();
}

// Comes before any allocation, since a header can claim any size.
void CheckDataSize(const Header& header, size_t available) {
  double needed = header.type.bytes();
  for (const int64_t extent : header.shape) needed *= static_cast<double>(extent);
  if (needed == static_cast<double>(available)) return;
  throw Error(fmt::format("its header says {}[{}], which is {:.0f} bytes, but {} follow",
                          header.type.ToString(), fmt::join(header.shape, ", "), needed,
                          available));
}

}  // namespace

bool IsNpy(std::string_view bytes) { return bytes.starts_with(kMagic); }

Tensor DecodeNpy(std::string_view bytes) {
  const Header header = TakeHeader(bytes);
  CheckDataSize(header, bytes.size());
  Shape shape = header.shape;
  if (header.is_fortran_order) std::ranges::reverse(shape);
  Tensor stored = Tensor::Empty(header.type, shape);
  char* data = stored.data<char>();
  std::ranges::copy(bytes, data);
  if (const size_t width = header.type.bytes(); header.is_big_endian) {
    for (size_t i = 0; i < bytes.size(); i += width) std::reverse(data + i, data + i + width);
  }
  if (header.type.is_bool()) {
    std::ranges::transform(bytes, data, [](char byte) { return byte != 0; });
  }
  if (!header.is_fortran_order) return stored;
  const Shape strides(stored.strides().rbegin(), stored.strides().rend());
  return Tensor(stored.device(), stored.memory(), header.type, header.shape, strides).CopyTo();
}

std::string EncodeNpy(const Tensor& tensor) {
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   tensor.type().bytes() == 1 ? '|' : '<', TypeName(tensor.type()),
                                   fmt::join(tensor.shape(), ", "), tensor.rank() == 1 ? "," : "");
  std::string bytes(kMagic);
  bytes += {1, 0};
  const size_t unpadded = bytes.size() + sizeof(uint16_t) + header.size() + 1;
  header.append((kHeaderAlignment - unpadded % kHeaderAlignment) % kHeaderAlignment, ' ');
  header += '\n';
  bytes += {static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
  bytes += header;
  bytes.append(tensor.data<char>(), tensor.bytes());
  return bytes;
}

}  // namespace codegen::cli
