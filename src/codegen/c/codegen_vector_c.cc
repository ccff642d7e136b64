#include "codegen/c/codegen_vector_c.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "codegen/c/instructions.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

Dialect VectorDialect() {
  return {.integer_masks = true, .vector_operators = true, .helper_qualifier = "CG_INLINE "};
}

DataType WithBits(DataType type, int bits) {
  return {type.code, static_cast<uint8_t>(bits), type.lanes};
}
DataType SignedOfWidth(int bits, int lanes) { return WithBits(kI32, bits).WithLanes(lanes); }

std::string ForEachLane(DataType type, std::string_view statement) {
  return fmt::format("  for (int i = 0; i < {}; ++i) {}\n", type.lanes, statement);
}

}  // namespace

CodeGenVectorC::CodeGenVectorC(Target target) : CodeGenHostC(std::move(target), VectorDialect()) {}

std::string CodeGenVectorC::PrintPrologue() {
  return CodeGenHostC::PrintPrologue() +
         "\n#define CG_INLINE static inline __attribute__((always_inline))\n";
}

std::string CodeGenVectorC::PrintType(DataType type) {
  if (!type.is_vector()) return CodeGenHostC::PrintType(type);
  std::string name = type.ToString();
  Declare(name, fmt::format("typedef {} {} __attribute__((vector_size({})));",
                            PrintType(type.element()), name, type.bytes()));
  return name;
}

std::string CodeGenVectorC::UnalignedType(DataType type) {
  std::string name = "cg_unaligned_" + type.ToString();
  Declare(name, fmt::format("typedef {} {} __attribute__((aligned({}), may_alias));",
                            PrintType(type), name, type.element().bytes()));
  return name;
}

// No processor converts between a float and a narrow integer in one step, and GCC does not look
// for two.
Code CodeGenVectorC::PrintCast(DataType type, Code value) {
  if (!type.is_vector()) return CodeGenHostC::PrintCast(type, std::move(value));
  if (type.is_integer() && value.type.is_integer()) return ResizeIntegers(type, std::move(value));
  if (type.bits < 32 || value.type.bits < 32) {
    return PrintCast(type, PrintCast(kI32.WithLanes(type.lanes), std::move(value)));
  }
  return Code::Call(type, "__builtin_convertvector", {value, {type, PrintType(type)}});
}

Code CodeGenVectorC::ResizeIntegers(DataType type, Code value) {
  const DataType from = value.type;
  if (type.bits == from.bits) return PrintBitcast(type, std::move(value));
  const std::string direct =
      fmt::format("  return __builtin_convertvector(a, {});\n", PrintType(type));
  const std::string stepwise = "  return " + ConvertInSteps(type, {from, "a"}).text + ";\n";
  std::string body = WideningInstruction(type, from);
  if (stepwise != direct) {
    body += fmt::format("{} defined(__clang__){}\n{}", body.empty() ? "#if" : "#elif",
                        type.bits < from.bits ? " || defined(__AVX512VL__)" : "", direct);
  }
  if (body.empty()) return ConvertInSteps(type, std::move(value));
  const std::string name = fmt::format("cg_{}_to_{}", from.ToString(), type.ToString());
  Function(name, PrintType(type), PrintType(from) + " a", body + "#else\n" + stepwise + "#endif\n");
  return Code::Call(type, name, {value});
}

// Doubles or halves the width until it is that of `type`.
Code CodeGenVectorC::ConvertInSteps(DataType type, Code value) {
  while (value.type != type) {
    const int bits = type.bits > value.type.bits ? value.type.bits * 2 : value.type.bits / 2;
    const DataType next = bits == type.bits ? type : WithBits(value.type, bits);
    value = Code::Call(next, "__builtin_convertvector", {value, {next, PrintType(next)}});
  }
  return value;
}

Code CodeGenVectorC::PrintBitcast(DataType type, Code value) {
  if (!type.is_vector()) return CodeGenHostC::PrintBitcast(type, std::move(value));
  return Code::Unary(type, "(" + PrintType(type) + ")", value);
}

Code CodeGenVectorC::PrintOp(Op op, DataType type, std::vector<Code> args) {
  if (!IsComparison(op) || !type.is_vector())
    return CodeGenHostC::PrintOp(op, type, std::move(args));
  if (type.bytes() > std::max(target().vector_bytes, 16)) return CompareInParts(op, type, args);
  // The lanes of a comparison are `char` or `long long` to some compilers.
  const Code result = CodeGenHostC::PrintOp(op, type, std::move(args));
  return type.bits == 8 || type.bits == 64 ? PrintBitcast(type, result) : result;
}

Code CodeGenVectorC::VisitExpr_(const OpNode* node) {
  const DataType type = node->type;
  const auto* test = node->op == Op::kSelect ? node->args[0].As<OpNode>() : nullptr;
  if (test == nullptr || (test->op != Op::kLt && test->op != Op::kGt)) {
    return CodeGenHostC::VisitExpr_(node);
  }
  const bool is_in_order = Equal(test->args, {node->args[1], node->args[2]});
  const bool is_lesser = (test->op == Op::kLt) == is_in_order;
  const std::string instruction = ExtremeInstruction(type, is_lesser);
  if (instruction.empty() || !(is_in_order || Equal(test->args, {node->args[2], node->args[1]}))) {
    return CodeGenHostC::VisitExpr_(node);
  }
  const Code a{type, "a"};
  const Code b{type, "b"};
  const Code mask =
      PrintOp(is_lesser ? Op::kLt : Op::kGt, SignedOfWidth(type.bits, type.lanes), {a, b});
  const Code choice = Code::Call(type, FunctionName(Op::kSelect, type), {mask, a, b});
  const std::string name =
      Function(fmt::format("cg_{}_{}", is_lesser ? "lesser" : "greater", type.ToString()),
               PrintType(type), fmt::format("{0} a, {0} b", PrintType(type)),
               fmt::format("{}#else\n  return {};\n#endif\n", instruction, choice.text));
  return Code::Call(type, name, {VisitExpr(node->args[1]), VisitExpr(node->args[2])});
}

// GCC splits the arithmetic of a vector that is wider than a register, but compares lane by lane.
Code CodeGenVectorC::CompareInParts(Op op, DataType type, const std::vector<Code>& args) {
  const DataType whole = args[0].type;
  const DataType half = whole.WithLanes(whole.lanes / 2);
  const DataType half_mask = type.WithLanes(half.lanes);
  const auto compare = [&](int part) {
    return PrintOp(
               op, half_mask,
               {{half, fmt::format("x.half[{}]", part)}, {half, fmt::format("y.half[{}]", part)}})
        .text;
  };
  const std::string body = fmt::format(
      "  const union {{ {} whole; {} half[2]; }} x = {{a}}, y = {{b}};\n"
      "  const union {{ {} half[2]; {} whole; }} mask = {{\n      {{{}, {}}}}};\n"
      "  return mask.whole;\n",
      PrintType(whole), PrintType(half), PrintType(half_mask), PrintType(type), compare(0),
      compare(1));
  const std::string name = fmt::format("cg_{}_{}", InfoOf(op).name, whole.ToString());
  return Code::Call(
      type, Function(name, PrintType(type), fmt::format("{0} a, {0} b", PrintType(whole)), body),
      args);
}

std::string CodeGenVectorC::FunctionName(Op op, DataType type) {
  const std::string name = fmt::format("cg_{}_{}", InfoOf(op).name, type.ToString());
  const std::string vector = PrintType(type);
  const auto define = [&](const std::string& params, std::string body) {
    if (op == Op::kSqrt) body = SquareRootInstruction(type) + "#else\n" + body + "#endif\n";
    return Function(name, vector, params, body);
  };
  if (!type.is_vector()) {
    if (!type.is_float()) return CodeGenHostC::FunctionName(op, type);
    // These stay built in when the compiler is told that there is no C library.
    const std::string builtin = fmt::format(
        "__builtin_{}{}", op == Op::kRound ? "rint" : InfoOf(op).name, type == kF32 ? "f" : "");
    return op == Op::kSqrt ? define(vector + " a", "  return " + builtin + "(a);\n") : builtin;
  }
  if (op == Op::kAny) {
    return Function(name, "bool", vector + " a",
                    fmt::format("  {} bits = 0;\n{}  return bits != 0;\n",
                                PrintType(type.element()), ForEachLane(type, "bits |= a[i];")));
  }
  if (op == Op::kSelect) {
    const std::string mask = PrintType(SignedOfWidth(type.bits, type.lanes));
    return Function(
        name, vector, fmt::format("{0} mask, {1} a, {1} b", mask, vector),
        fmt::format("  return ({1})((mask & ({0})a) | (~mask & ({0})b));\n", mask, vector));
  }
  // The extensions have no functions of vectors, but compilers make one instruction of this loop.
  std::vector<std::string> params;
  std::vector<std::string> lanes;
  for (const char param : std::string_view("abc", InfoOf(op).operands)) {
    params.push_back(fmt::format("{} {}", vector, param));
    lanes.push_back(fmt::format("{}[i]", param));
  }
  const std::string step =
      fmt::format("a[i] = {}({});", FunctionName(op, type.element()), fmt::join(lanes, ", "));
  return define(fmt::format("{}", fmt::join(params, ", ")),
                ForEachLane(type, step) + "  return a;\n");
}

Code CodeGenVectorC::PrintVector(DataType type, const std::vector<Code>& lanes) {
  std::vector<std::string_view> texts;
  for (const Code& lane : lanes) texts.emplace_back(lane.text);
  return {type, fmt::format("({}){{{}}}", PrintType(type), fmt::join(texts, ", "))};
}

Code CodeGenVectorC::PrintLane(const Code& vector, int lane) {
  return {vector.type.element(), fmt::format("{}[{}]", vector.At(Precedence::kPrimary), lane)};
}

Code CodeGenVectorC::PrintBroadcast(DataType type, Code value) {
  const Code lanes = PrintVector(type, std::vector<Code>(type.lanes, {value.type, "a"}));
  const std::string name = Function("cg_splat_" + type.ToString(), PrintType(type),
                                    PrintType(value.type) + " a", "  return " + lanes.text + ";\n");
  return Code::Call(type, name, {value});
}

Code CodeGenVectorC::PrintShuffle(DataType type, std::vector<Code> values,
                                  const std::vector<int>& lanes) {
  if (values.size() > 2 || values.front().type != values.back().type) {
    return CodeGenHostC::PrintShuffle(type, std::move(values), lanes);
  }
  if (values.size() == 1) values.assign(2, Reuse(values[0]));
  for (const int lane : lanes) values.push_back(PrintInt(kI32, lane));
  return Code::Call(type, "__builtin_shufflevector", values);
}

// C lets a compiler assume that memory is seen under one type.
Code CodeGenVectorC::GetBufferRef(const Buffer& buffer, const Code& index) {
  const Buffer& base = BaseOf(buffer);
  const auto param = std::ranges::find(kernel().params, base, &Param::buffer);
  const bool is_aliased = param != kernel().params.end() &&
                          kernel().signature.params[param - kernel().params.begin()].is_aliased;
  if (!is_aliased && base->type == buffer->type) return CodeGenHostC::GetBufferRef(buffer, index);
  const DataType type = Concrete(buffer->type);
  return {type, fmt::format("(({}*){})[{}]", UnalignedType(type), NameOf(buffer), index.text)};
}

Code CodeGenVectorC::PrintVectorLoad(const Buffer& buffer, const Expr& first, DataType type) {
  const std::string body = fmt::format("  return *(const {}*)from;\n", UnalignedType(type));
  const std::string name = Function("cg_load_" + type.ToString(), PrintType(type),
                                    fmt::format("const {}* from", PrintType(type.element())), body);
  return Code::Call(type, name, {Code::Unary(type, "&", GetBufferRef(buffer, PrintIndex(first)))});
}

void CodeGenVectorC::PrintVectorStore(const Buffer& buffer, const Expr& first, Code value) {
  const DataType type = value.type;
  const std::string name =
      Function("cg_store_" + type.ToString(), "void",
               fmt::format("{}* to, {} value", PrintType(type.element()), PrintType(type)),
               fmt::format("  *({}*)to = value;\n", UnalignedType(type)));
  Line(fmt::format("{}(&{}, {});", name, GetBufferRef(buffer, PrintIndex(first)).text, value.text));
}

Code CodeGenVectorC::PrintMask(const Expr& mask) {
  return Convert(Concrete(mask.type()), VisitExpr(mask));
}

std::string CodeGenVectorC::MaskedMove(DataType type, std::string instruction,
                                       std::string_view pointer, std::string_view move) {
  std::string loop = ForEachLane(type, fmt::format("if (mask[i]) {}", move));
  if (instruction.empty()) return loop;
  instruction.insert(instruction.find('\n') + 1,
                     fmt::format("  {0}* at = ({0}*)((uintptr_t){1} + (uintptr_t)first * 4);\n",
                                 UnalignedType(type), pointer));
  return fmt::format("{}#else\n{}#endif\n", instruction, loop);
}

// A masked access is a call rather than a line for each lane, which keeps tails quick to compile.
// `first` itself may be outside the buffer, so no pointer to it is formed.
Code CodeGenVectorC::VisitExpr_(const LoadNode* node) {
  const Expr first = DenseStart(node->indices, {});
  if (!node->mask || !first || node->type.is_bool()) return CodeGenHostC::VisitExpr_(node);
  const DataType type = Concrete(node->type);
  const Code mask = PrintMask(node->mask);
  const std::string name =
      Function("cg_load_masked_" + type.ToString(), PrintType(type),
               fmt::format("const {}* from, int64_t first, {} mask", UnalignedType(type.element()),
                           PrintType(mask.type)),
               fmt::format("  {} value = {{0}};\n{}  return value;\n", PrintType(type),
                           MaskedMove(type, MaskedLoadInstruction(type, mask.type), "from",
                                      "value[i] = from[first + i];")));
  return Code::Call(type, name, {{type, NameOf(node->buffer)}, PrintIndex(first), mask});
}

void CodeGenVectorC::VisitStmt_(const StoreNode* node) {
  const Expr first = DenseStart(node->indices, {});
  if (!node->mask || !first || node->value.type().is_bool()) return CodeGenHostC::VisitStmt_(node);
  const Code value = VisitExpr(node->value);
  const Code mask = PrintMask(node->mask);
  const DataType type = value.type;
  const std::string name = Function(
      "cg_store_masked_" + type.ToString(), "void",
      fmt::format("{}* to, int64_t first, {} mask, {} value", UnalignedType(type.element()),
                  PrintType(mask.type), PrintType(type)),
      MaskedMove(type, MaskedStoreInstruction(type, mask.type), "to", "to[first + i] = value[i];"));
  Line(Code::Call(type, name, {{type, NameOf(node->buffer)}, PrintIndex(first), mask, value}).text +
       ";");
}

}  // namespace codegen
