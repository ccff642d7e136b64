// CodeGenC: statements and memory.

#include <fmt/format.h>

#include <algorithm>

#include "codegen/ir/make.h"
#include "codegen/printer/printer.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// A loop's end with more nodes than this gets a name.
constexpr int64_t kMaxInlineBound = 3;

InternalError NotLowered(std::string_view what) {
  return InternalError(fmt::format("{} reached a backend that cannot print one", what));
}

int64_t ConstantElements(const Buffer& buffer) {
  int64_t elements = 1;
  for (const Expr& extent : buffer->shape) {
    const auto value = AsInt(extent);
    if (!value) throw NotLowered("an array of unknown size");
    elements *= *value;
  }
  return std::max<int64_t>(elements, 1);
}

}  // namespace

const Expr& OnlyIndex(const Buffer& buffer, const std::vector<Expr>& indices) {
  if (indices.size() == 1) return indices[0];
  throw NotLowered(fmt::format("an access of rank {} to '{}'", indices.size(), buffer->name));
}

// What may live in registers starts as zero. The loop vectorizer of LLVM before 19, in PoCL or
// Clang, loses a conditional store to a value that starts undefined.
void CodeGenC::DeclareArray(const Buffer& buffer, int64_t elements) {
  constexpr int64_t kMostZeroedBytes = 2048;
  const bool is_shared = buffer->scope == Scope::kShared;
  const DataType type = Concrete(buffer->type);
  const bool is_zeroed =
      !is_shared && !dialect().constructors && elements * type.bytes() <= kMostZeroedBytes;
  Line(fmt::format("{}{} {}[{}]{};", is_shared ? dialect().shared_qualifier : "", PrintType(type),
                   NameOf(buffer), elements, is_zeroed ? " = {0}" : ""));
}

Code CodeGenC::GetBufferRef(const Buffer& buffer, const Code& index) {
  return {Concrete(buffer->type), fmt::format("{}[{}]", NameOf(buffer), index.text)};
}

Code CodeGenC::VisitExpr_(const LoadNode* node) {
  const Buffer& buffer = node->buffer;
  if (buffer->is_variable() && !node->mask) return {Concrete(node->type), NameOf(buffer)};
  if (node->mask && !node->type.is_vector()) {
    return VisitExpr(
        MakeIfExpr(node->mask, MakeLoad(buffer, node->indices), MakeConstant(node->type, 0)));
  }
  const Expr& index = OnlyIndex(buffer, node->indices);
  if (!index.type().is_vector()) return GetBufferRef(buffer, PrintIndex(index));
  if (const Expr first = DenseStart(node->indices, node->mask); first && !node->type.is_bool()) {
    return PrintVectorLoad(buffer, first, Concrete(node->type));
  }
  return printer_->Gather(buffer, index, node->mask, node->type);
}

void CodeGenC::VisitStmt_(const StoreNode* node) {
  const Buffer& buffer = node->buffer;
  const DataType type = node->value.type();
  if (node->mask && !type.is_vector()) {
    return VisitStmt(MakeIf(node->mask, MakeStore(buffer, node->indices, node->value)));
  }
  Code value = Convert(Concrete(type), PrintIndex(node->value));
  if (buffer->is_variable()) return Line(fmt::format("{} = {};", NameOf(buffer), value.text));
  const Expr& index = OnlyIndex(buffer, node->indices);
  if (!index.type().is_vector()) {
    return Line(fmt::format("{} = {};", GetBufferRef(buffer, PrintIndex(index)).text, value.text));
  }
  if (const Expr first = DenseStart(node->indices, node->mask); first && !type.is_bool()) {
    return PrintVectorStore(buffer, first, std::move(value));
  }
  printer_->Scatter(buffer, index, node->mask, std::move(value));
}

void CodeGenC::VisitStmt_(const AtomicNode* node) {
  // NVIDIA's GLSL compiler crashes on a conditional in the subscript.
  const Code index = Reuse(PrintIndex(OnlyIndex(node->buffer, node->indices)), "at");
  const Code element = GetBufferRef(node->buffer, index);
  std::vector<Code> operands;
  if (node->expected) operands.push_back(VisitExpr(node->expected));
  operands.push_back(VisitExpr(node->value));
  Code call = PrintAtomic(node->op, node->buffer, element, std::move(operands));
  if (node->previous) return Define(node->previous, std::move(call));
  Line(call.text + ";");
}

void CodeGenC::VisitStmt_(const BlockNode* node) {
  for (const Stmt& stmt : node->stmts) VisitStmt(stmt);
}

void CodeGenC::VisitStmt_(const LetNode* node) { Define(node->var, PrintIndex(node->value)); }

void CodeGenC::VisitStmt_(const AllocNode* node) {
  const Buffer& buffer = node->buffer;
  if (!buffer->is_variable()) return DeclareArray(buffer, ConstantElements(buffer));
  const DataType type = Concrete(buffer->type);
  // It is never left undefined, for DeclareArray's reason.
  const Expr init = node->init ? node->init : MakeConstant(buffer->type, 0);
  Line(fmt::format("{} {} = {};", PrintType(type), NameOf(buffer),
                   Convert(type, PrintIndex(init)).text));
}

void CodeGenC::VisitStmt_(const ViewNode* node) {
  const Buffer root = BaseOf(node->base);
  const std::string base = NameOf(node->base);
  printer_->view_bases[node->view] = root;
  if (node->view->type == node->base->type &&
      node->view->is_variable() == node->base->is_variable()) {
    printer_->buffers[node->view] = base;
    return;
  }
  if (node->view->is_variable()) throw NotLowered("a variable that is a view");
  std::string qualifier;
  if (root->scope == Scope::kShared) {
    qualifier = dialect().shared_qualifier;
  } else if (root->scope != Scope::kPrivate) {
    qualifier = dialect().global_qualifier;
  }
  Line(fmt::format("{0}{1}* {2} = ({0}{1}*){3}{4};", qualifier,
                   PrintType(Concrete(node->view->type)), NameOf(node->view),
                   node->base->is_variable() ? "&" : "", base));
}

void CodeGenC::VisitStmt_(const IfNode* node) {
  const bool has_else = !IsEmpty(node->else_body);
  if (has_else && IsEmpty(node->then_body)) {
    return VisitStmt(MakeIf(Not(node->condition), node->else_body));
  }
  Open(fmt::format("if ({})", VisitExpr(node->condition).text));
  VisitStmt(node->then_body);
  if (has_else) {
    printer_->Else();
    VisitStmt(node->else_body);
  }
  Close();
}

void CodeGenC::VisitStmt_(const ForNode* node) {
  const Axis& axis = node->axis;
  const DataType type = Concrete(kIndex);
  const bool is_bound = IsGroup(axis.binding) || IsThread(axis.binding);
  if (is_bound && target().execution == Execution::kWorkGroups) {
    Define(axis.var, BindThreadIndex(axis));
    return VisitStmt(node->body);
  }
  if (is_bound && axis.binding != Binding::kGroupX) throw NotLowered("a loop over threads");
  const Code begin = is_bound ? Convert(type, {kI64, "begin"}) : PrintIndex(axis.begin);
  Code end = is_bound ? Code{kI64, "end"} : PrintIndex(axis.end);
  if (!is_bound && (!axis.end.is_pure() || axis.end->size > kMaxInlineBound)) {
    end = printer_->Constant(end, axis.var->name + "_end");
  }
  printer_->names.EnterScope();
  Open(fmt::format("for ({0} {1} = {2}; {1} < {3}; ++{1})", PrintType(type), NameOf(axis.var),
                   begin.text, end.At(Precedence::kShift)));
  VisitStmt(node->body);
  Close();
  printer_->names.LeaveScope();
}

void CodeGenC::VisitStmt_(const WhileNode* node) {
  Code condition;
  const std::string steps = printer_->out.Capture([&] { condition = VisitExpr(node->condition); });
  Open(fmt::format("while ({})", steps.empty() ? condition.text : "true"));
  if (!steps.empty()) {
    printer_->out.Append(steps);
    Line(fmt::format("if ({}) break;", Code::Unary(kBool, "!", condition).text));
  }
  VisitStmt(node->body);
  Close();
}

void CodeGenC::VisitStmt_(const BarrierNode* /*node*/) {
  if (dialect().barrier.empty()) throw NotLowered("a barrier");
  Line(dialect().barrier);
}

void CodeGenC::VisitStmt_(const ScanNode* /*node*/) { throw NotLowered("a scan"); }
void CodeGenC::VisitStmt_(const FaultNode* /*node*/) { throw NotLowered("a fault"); }
void CodeGenC::VisitStmt_(const KernelNode* /*node*/) { throw NotLowered("a kernel in a kernel"); }

}  // namespace codegen
