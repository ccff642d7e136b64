#include "ir/text/printer.h"

#include "codegen/ir/text.h"

namespace codegen::text {
namespace {

constexpr size_t kLineWidth = 100;

}  // namespace

std::string HelperTable::Use(const Helper& helper) {
  const bool is_new = !names_.Has(helper.get());
  const std::string& name = names_.Use(helper.get(), helper->name);
  std::string spelled = IsBuiltinFunction(name) ? Quote(name, '`') : SpellName(name);
  if (is_new) {
    Printer printer(*this);
    printer.PrintHelper(*helper, spelled);
    definitions_ += printer.text() + "\n";
  }
  return spelled;
}

void Printer::PrintFunction(const LoweredFunc& func) {
  // Callers pass arguments and sizes by these names, so they come first.
  for (const Param& param : func.params) {
    const void* node =
        param.buffer ? static_cast<const void*>(param.buffer.get()) : param.scalar.get();
    names_.Define(node, param.name());
  }
  for (const Var& symbol : func.symbols) names_.Define(symbol.get(), symbol->name);
  Write("func ", SpellName(func.name), "(");
  PrintParams(func);
  Write(func.preconditions.empty() ? ")" : ") where ");
  PrintList(func.preconditions,
            [&](const Expr& condition) { PrintExpr(condition, Context::kTyped, Precedence::kOr); });
  PrintBody(func.body);
  Write("\n");
}

void Printer::PrintParams(const LoweredFunc& func) {
  const size_t margin = text_.size();
  std::vector<std::string> params;
  for (const Param& param : func.params) {
    if (param.buffer) {
      if (param.access != Access::kIn) Write(Spell(kAccesses, param.access), " ");
      Use(param.buffer);
      PrintBufferType(*param.buffer);
    } else {
      PrintValue(param.scalar);
      Write(": ", param.scalar.type().ToString());
    }
    params.push_back(text_.substr(margin));
    text_.resize(margin);
  }
  constexpr std::string_view kEnding = ") {";
  size_t column = margin;
  for (const std::string& param : params) {
    if (column > margin) {
      const bool fits = column + 2 + param.size() + kEnding.size() <= kLineWidth;
      Write(fits ? ", " : ",\n" + std::string(margin, ' '));
      column = fits ? column + 2 : margin;
    }
    Write(param);
    column += param.size();
  }
}

void Printer::PrintHelper(const HelperNode& helper, const std::string& name) {
  Write(helper.is_intrinsic ? "intrinsic " : "def ", name, "(");
  PrintList(helper.params, [&](const Var& param) {
    Define(param);
    Write(": ", param.type().ToString());
  });
  const bool is_tuple = helper.results.size() != 1;
  Write(is_tuple ? ") -> (" : ") -> ");
  PrintList(helper.results, [&](const Expr& result) { Write(result.type().ToString()); });
  Write(is_tuple ? ") " : " ");
  PrintBody(helper.body, helper.results, Context::kTyped);
  Write("\n");
}

void Printer::PrintBufferType(const BufferNode& buffer) {
  Write(": ", buffer.type.ToString());
  PrintIndexList(buffer.shape);
  if (const auto& layout = buffer.layout) {
    const auto region = names_.Enter();
    Write(" layout (");
    PrintList(layout->indices, [&](const Var& index) { Define(index); });
    Write(") -> ");
    PrintIndexList(layout->physical_indices);
    Write(" in ");
    PrintIndexList(layout->physical_shape);
  }
  if (!buffer.strides.empty()) {
    Write(" strides ");
    PrintIndexList(buffer.strides);
  }
  if (buffer.scope != Scope::kAuto) Write(" ", Spell(kScopes, buffer.scope));
  if (buffer.storage != Storage::kLinear) Write(" ", Spell(kStorages, buffer.storage));
}

void Printer::PrintIndexList(const std::vector<Expr>& indices) {
  Write("[");
  PrintOperands(indices, Context::kTyped);
  Write("]");
}

void Printer::NewLine() {
  if (!text_.empty()) text_ += '\n';
  text_.append(2 * static_cast<size_t>(indent_), ' ');
}

void Printer::Define(const Var& var) { Write(SpellName(names_.Define(var.get(), var->name))); }

void Printer::Define(const Buffer& buffer) {
  Write(SpellName(names_.Define(buffer.get(), buffer->name)));
}

void Printer::Use(const Buffer& buffer) {
  Write(SpellName(names_.Use(buffer.get(), buffer->name)));
}

}  // namespace codegen::text

namespace codegen {

std::string Print(const Program& program) {
  text::HelperTable helpers;
  std::string functions;
  for (const LoweredFunc& func : program.functions) {
    text::Printer printer(helpers);
    printer.PrintFunction(func);
    functions += (functions.empty() ? "" : "\n") + printer.text();
  }
  for (const Helper& intrinsic : program.intrinsics) helpers.Use(intrinsic);
  return helpers.definitions() + functions;
}

std::string Print(const LoweredFunc& func) { return Print(Program{{func}}); }

std::string Print(const Stmt& stmt) {
  text::HelperTable helpers;
  text::Printer printer(helpers);
  printer.PrintStatements(stmt);
  return printer.text();
}

std::string Print(const Expr& expr) {
  if (!expr) return "<none>";
  text::HelperTable helpers;
  text::Printer printer(helpers);
  printer.PrintValue(expr);
  return printer.text();
}

}  // namespace codegen
