#include "runtime/module/module_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "codegen/support/error.h"
#include "runtime/module/cbor_depth.h"
#include "runtime/strides.h"

namespace codegen {
namespace {

using nlohmann::json;

constexpr std::string_view kMagic =
    "\x89"
    "CGM\r\n\x1a\n";
constexpr size_t kVersionOffset = 8;
constexpr size_t kLengthOffset = 12;
constexpr size_t kChecksumOffset = 20;
constexpr size_t kHeaderBytes = 28;
// A step is a map in an array, and the steps lie some levels down.
constexpr size_t kMaxPayloadDepth = 2 * kMaxStepNesting + 16;

void AppendLittleEndian(std::string& text, uint64_t value, int bytes) {
  for (int i = 0; i < bytes; ++i) text += static_cast<char>(value >> (8 * i));
}

uint64_t ReadLittleEndian(std::string_view text, size_t offset, int bytes) {
  uint64_t value = 0;
  for (int i = 0; i < bytes; ++i)
    value |= uint64_t{static_cast<uint8_t>(text[offset + i])} << (8 * i);
  return value;
}

uint64_t Checksum(std::string_view payload) { return XXH64(payload.data(), payload.size(), 0); }

[[noreturn]] void FailUnknown(const json& name) {
  throw Error(fmt::format("it holds the unknown name '{}'", name.get<std::string>()));
}

size_t PositionOf(const json& name, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) FailUnknown(name);
  return found - names.begin();
}

}  // namespace

// The names here, of enumerators and of fields, are the file format: renaming one breaks old files.
// NOLINTBEGIN(readability-identifier-naming): the JSON library finds these functions by name.

#define CODEGEN_STORE_BY_NAME(Enum, ...)                                                        \
  constexpr std::string_view k##Enum##Names[] = {__VA_ARGS__};                                  \
  static void to_json(json& out, Enum value) { out = k##Enum##Names[static_cast<int>(value)]; } \
  static void from_json(const json& in, Enum& value) {                                          \
    value = static_cast<Enum>(PositionOf(in, k##Enum##Names));                                  \
  }
CODEGEN_STORE_BY_NAME(Access, "in", "out", "inout")
CODEGEN_STORE_BY_NAME(Storage, "linear", "texture", "image")
CODEGEN_STORE_BY_NAME(KernelKind, "compute", "fragment")
CODEGEN_STORE_BY_NAME(ParamKind, "scalar", "buffer", "scratch", "status")
CODEGEN_STORE_BY_NAME(StepKind, "let", "if", "for", "fault", "launch")
CODEGEN_STORE_BY_NAME(SlotKind, "input", "weights", "activation", "output", "alias")
#undef CODEGEN_STORE_BY_NAME

static void to_json(json& out, PlanOp op) { out = InfoOf(op).name; }
static void from_json(const json& in, PlanOp& op) {
  const std::optional<PlanOp> found = PlanOpFromName(in.get<std::string>());
  if (!found) FailUnknown(in);
  op = *found;
}

static void to_json(json& out, DataType type) { out = type.ToString(); }
static void from_json(const json& in, DataType& type) {
  const std::optional<DataType> found = DataType::FromString(in.get<std::string>());
  if (!found) FailUnknown(in);
  type = *found;
}

static void to_json(json& out, const DeviceCode& code) {
  out = {{"source", code.source},
         {"kernel_sources", code.kernel_sources},
         {"binary", json::binary({code.binary.begin(), code.binary.end()})},
         {"required_features", code.required_features}};
}
static void from_json(const json& in, DeviceCode& code) {
  in.at("source").get_to(code.source);
  in.at("kernel_sources").get_to(code.kernel_sources);
  const json::binary_t& binary = in.at("binary").get_binary();
  code.binary.assign(binary.begin(), binary.end());
  in.at("required_features").get_to(code.required_features);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parameter, name, type, is_buffer, access, shape)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelParam, name, kind, type, access, storage, is_aliased)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelSignature, name, kind, params, group_size, counts_threads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanExpr, op, type, operands, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallArgument, buffer, value, image_width)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelCall, signature, groups, max_groups, max_image_side,
                                   arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanStep, kind, index, value, end, body, otherwise)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VariantPlan, condition, code, workspace, calls, steps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ParamPlan, extents, strides, overwritten)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Precondition, condition, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FunctionPlan, name, parameters, layouts, symbols, slot_count,
                                   exprs, preconditions, variants)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModulePlan, target, functions, code, fault_messages)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelSlot, kind, type, extents, owner)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelOperand, source, result, scalar)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelStep, module, function, operands, fills_results)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelOutput, name, slot)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelPlan, target, interface, slots, steps, outputs, ir,
                                   metadata)
// NOLINTEND(readability-identifier-naming)

namespace {

// The header and the payload.
std::string Frame(const json& value) {
  std::string payload;
  json::to_cbor(value, payload);
  std::string contents(kMagic);
  AppendLittleEndian(contents, kModuleFormatVersion, 4);
  AppendLittleEndian(contents, payload.size(), 8);
  AppendLittleEndian(contents, Checksum(payload), 8);
  return contents + payload;
}

std::string_view CheckedPayload(std::string_view contents) {
  if (contents.empty() || !kMagic.starts_with(contents.substr(0, kMagic.size()))) {
    throw Error("it is not a codegen module");
  }
  if (contents.size() < kHeaderBytes) throw Error("it is cut short, inside its header");
  const uint64_t version = ReadLittleEndian(contents, kVersionOffset, 4);
  if (version == 0 || version > kModuleFormatVersion) {
    throw Error(fmt::format("it has format version {}, and this release reads 1 to {}", version,
                            kModuleFormatVersion));
  }
  const uint64_t length = ReadLittleEndian(contents, kLengthOffset, 8);
  const std::string_view payload = contents.substr(kHeaderBytes, length);
  if (payload.size() != length) {
    throw Error(fmt::format("it is cut short: {} bytes follow its header, which announces {}",
                            payload.size(), length));
  }
  if (Checksum(payload) != ReadLittleEndian(contents, kChecksumOffset, 8)) {
    throw Error("it has been altered: its checksum does not match");
  }
  return payload;
}

// Each tensor starts at a multiple of this, and zeros follow it up to the next.
size_t PaddingAfter(size_t offset) { return -offset % kAllocationPadding; }

// Takes the weights from the file, starting at `end`, which it moves past them.
std::vector<Tensor> ViewWeights(const json& entries, const ModelPlan& plan, const MappedFile& file,
                                size_t& end) {
  const auto take = [&](size_t bytes) {
    if (bytes > file.contents.size() - end) throw Error("it is cut short, inside its weights");
    return file.contents.substr(std::exchange(end, end + bytes), bytes);
  };
  const auto skip_padding = [&] {
    if (take(PaddingAfter(end)).find_first_not_of('\0') != std::string_view::npos) {
      throw Error("it has been altered between its weights");
    }
  };
  std::vector<Tensor> weights;
  skip_padding();
  for (const ModelSlot& slot : plan.slots) {
    if (slot.kind != SlotKind::kWeights) continue;
    const json& entry = entries.at(weights.size());
    const auto shape = entry.at("shape").get<Shape>();
    CheckShape(slot.type, shape);
    const std::string_view bytes = take(RangeOf(slot.type, shape, DenseStrides(shape)).size());
    skip_padding();
    if (Checksum(bytes) != entry.at("checksum").get<uint64_t>()) {
      throw Error("it has been altered: the checksum of its weights does not match");
    }
    weights.push_back(
        Tensor::Wrap(const_cast<char*>(bytes.data()), slot.type, shape, {}, file.owner));
  }
  return weights;
}

}  // namespace

std::string EncodeModule(const ModulePlan& plan) { return Frame(plan); }

void SaveModel(const ModelFile& model, const std::filesystem::path& path, Durability durability) {
  static constexpr char kZeros[kAllocationPadding] = {};
  json weights = json::array();
  std::vector<std::string_view> pieces(2);
  for (const Tensor& tensor : model.weights) {
    const std::string_view bytes(tensor.data<char>(), tensor.bytes());
    weights.push_back({{"shape", tensor.shape()}, {"checksum", Checksum(bytes)}});
    pieces.insert(pieces.end(), {bytes, {kZeros, PaddingAfter(bytes.size())}});
  }
  const std::string head =
      Frame({{"model", model.plan}, {"modules", model.modules}, {"weights", weights}});
  pieces[0] = head;
  pieces[1] = {kZeros, PaddingAfter(head.size())};
  ReplaceFile(path, pieces, durability);
}

std::variant<ModulePlan, ModelFile> DecodeModuleFile(const MappedFile& file) {
  const std::string_view payload = CheckedPayload(file.contents);
  CheckCborDepth(payload, kMaxPayloadDepth);
  size_t end = kHeaderBytes + payload.size();
  std::variant<ModulePlan, ModelFile> result;
  try {
    const json value = json::from_cbor(payload);
    if (value.contains("model")) {
      ModelFile& model = result.emplace<ModelFile>();
      value.at("model").get_to(model.plan);
      value.at("modules").get_to(model.modules);
      for (const ModulePlan& module : model.modules) Validate(module);
      Validate(model.plan, model.modules.size());
      model.weights = ViewWeights(value.at("weights"), model.plan, file, end);
    } else {
      Validate(value.get_to(std::get<ModulePlan>(result)));
    }
  } catch (const json::exception& error) {
    throw Error(fmt::format("it is malformed: {}", error.what()));
  }
  if (end != file.contents.size()) {
    throw Error(fmt::format("it is too long: {} bytes follow its end", file.contents.size() - end));
  }
  return result;
}

ModulePlan DecodeModule(std::string_view contents) {
  std::variant<ModulePlan, ModelFile> file = DecodeModuleFile({contents, nullptr});
  if (auto* plan = std::get_if<ModulePlan>(&file)) return std::move(*plan);
  throw Error("it holds a model");
}

std::variant<ModulePlan, ModelFile> LoadModuleFile(const std::filesystem::path& path) {
  const MappedFile file = MapFile(path);
  try {
    return DecodeModuleFile(file);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot load {}: {}", path.string(), error.what()));
  }
}

}  // namespace codegen
