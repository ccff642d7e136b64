#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis.h"
#include "ir/text/literal.h"
#include "ir/text/printer.h"

namespace codegen::text {
namespace {

bool IsLiteral(const Expr& expr) {
  return expr->kind == ExprKind::kIntImm || expr->kind == ExprKind::kFloatImm;
}

// `&&` or `||` if that is what the node spells, else null.
const BinaryOperator* AsLogical(const IfExprNode* node) {
  if (node->type != kBool) return nullptr;
  if (AsInt(node->else_value) == 0) return FindOperator("&&");
  return AsInt(node->then_value) == 1 ? FindOperator("||") : nullptr;
}

// Few readers remember how these rank against other operators.
bool IsBitwise(Precedence precedence) {
  return precedence >= Precedence::kBitOr && precedence <= Precedence::kShift;
}

// An operation broadcasts its scalar operands, as long as one is a vector.
std::vector<Expr> WithoutBroadcasts(std::vector<Expr> operands) {
  const auto is_broadcast = [](const Expr& expr) { return expr->kind == ExprKind::kBroadcast; };
  if (std::all_of(operands.begin(), operands.end(), is_broadcast)) return operands;
  for (Expr& operand : operands) {
    if (is_broadcast(operand)) operand = Expr(operand.As<BroadcastNode>()->value);
  }
  return operands;
}

bool IsConcatenation(const ShuffleNode* node) {
  int available = 0;
  for (const Expr& value : node->values) available += value.type().lanes;
  for (size_t i = 0; i < node->lanes.size(); ++i) {
    if (node->lanes[i] != static_cast<int>(i)) return false;
  }
  return available == node->type.lanes;
}

}  // namespace

Printer::Context Printer::DefaultContext(DataType type) {
  return type.is_index() || type.element() == kF32 ? Context::kTyped : Context::kUntyped;
}

void Printer::PrintValue(const Expr& expr) { PrintExpr(expr, DefaultContext(expr.type())); }

void Printer::PrintExpr(const Expr& expr, Context context, Precedence loosest) {
  const bool was_exact = exact_;
  const bool changes_exactness = ChangesExactness(expr);
  const bool is_enclosed = changes_exactness || PrecedenceOf(expr) < loosest;
  if (changes_exactness) {
    exact_ = !exact_;
    Write(exact_ ? "exact" : "inexact");
  }
  if (is_enclosed) Write("(");
  context_ = context;
  VisitExpr(expr);
  if (is_enclosed) Write(")");
  exact_ = was_exact;
}

bool Printer::ChangesExactness(const Expr& expr) const {
  // Inside an exact region, the parser would call an exact copy of the helper.
  if (const auto* call = expr.As<CallNode>()) return exact_ && !call->callee->is_intrinsic;
  const auto* node = expr.As<OpNode>();
  return node != nullptr && node->type.is_float() && HasFreedom(node->op) && node->exact != exact_;
}

Precedence Printer::PrecedenceOf(const Expr& expr) const {
  if (ChangesExactness(expr)) return Precedence::kPrimary;
  if (const auto* node = expr.As<OpNode>()) {
    if (const BinaryOperator* binary = FindOperator(node->op)) return binary->precedence;
    if (node->op == Op::kNeg || node->op == Op::kNot) return Precedence::kUnary;
  } else if (const auto* choice = expr.As<IfExprNode>()) {
    const BinaryOperator* logical = AsLogical(choice);
    return logical != nullptr ? logical->precedence : Precedence::kAny;
  }
  return Precedence::kPrimary;
}

std::vector<Printer::Context> Printer::ShareContext(const std::vector<Expr>& operands,
                                                    Context context) {
  std::vector<Context> contexts(operands.size(), Context::kTyped);
  if (context == Context::kTyped) return contexts;
  const auto shows_type = [](const Expr& expr) {
    return expr->kind == ExprKind::kVar || expr->kind == ExprKind::kLoad ||
           expr->kind == ExprKind::kCast;
  };
  if (std::any_of(operands.begin(), operands.end(), shows_type)) return contexts;
  const auto found = std::find_if_not(operands.begin(), operands.end(), IsLiteral);
  contexts[found == operands.end() ? 0 : found - operands.begin()] = Context::kUntyped;
  return contexts;
}

void Printer::PrintOperands(const std::vector<Expr>& operands, Context context) {
  const std::vector<Context> contexts = ShareContext(operands, context);
  size_t i = 0;
  PrintList(operands, [&](const Expr& operand) { PrintExpr(operand, contexts[i++]); });
}

void Printer::PrintLiteral(const Expr& constant) {
  if (context_ == Context::kTyped || constant.type().is_bool()) {
    Write(FormatLiteral(constant));
  } else {
    Write(constant.type().ToString(), "(", FormatLiteral(constant), ")");
  }
}

void Printer::PrintBinary(const BinaryOperator& binary, const std::vector<Expr>& operands,
                          Context context) {
  const std::vector<Context> contexts = ShareContext(operands, context);
  const Precedence own = binary.precedence;
  for (size_t i = 0; i < 2; ++i) {
    const Precedence inner = PrecedenceOf(operands[i]);
    const bool associates = i == 0 && own != Precedence::kComparison;
    const bool is_unclear = inner != own && (IsBitwise(own) || IsBitwise(inner));
    if (i == 1) Write(" ", binary.text, " ");
    PrintExpr(operands[i], contexts[i],
              is_unclear ? Precedence::kUnary : (associates ? own : Tighter(own)));
  }
}

void Printer::PrintBranch(const Expr& value, Context context) {
  const auto* block = value.As<BlockExprNode>();
  if (block != nullptr && AsReduceExpr(value) == nullptr) {
    PrintBody(block->body, {block->value}, context);
  } else {
    PrintBody({}, {value}, context);
  }
}

void Printer::PrintAccess(const Buffer& buffer, const std::vector<Expr>& indices,
                          const Expr& mask) {
  Use(buffer);
  if (buffer->is_variable() && !mask) return;
  Write("[");
  PrintOperands(indices, Context::kTyped);
  if (mask) {
    Write(indices.empty() ? "where " : " where ");
    PrintExpr(mask, Context::kTyped);
  }
  Write("]");
}

void Printer::VisitExpr_(const IntImmNode* node) { PrintLiteral(Expr(node)); }
void Printer::VisitExpr_(const FloatImmNode* node) { PrintLiteral(Expr(node)); }
void Printer::VisitExpr_(const VarNode* node) { Write(SpellName(names_.Use(node, node->name))); }

void Printer::VisitExpr_(const OpNode* node) {
  std::vector<Expr> operands = WithoutBroadcasts(node->args);
  const DataType type = operands.back().type();
  const Context context = type.element() == node->type.element() ? context_ : DefaultContext(type);
  if (const BinaryOperator* binary = FindOperator(node->op)) {
    PrintBinary(*binary, operands, context);
  } else if (node->op == Op::kNot) {
    Write(type.is_bool() ? "!" : "~");
    PrintExpr(operands[0], context, Precedence::kUnary);
  } else if (node->op == Op::kNeg && !IsLiteral(operands[0])) {
    Write("-");
    PrintExpr(operands[0], context, Precedence::kPrimary);
  } else {
    Write(InfoOf(node->op).name, "(");
    if (node->op == Op::kSelect) {
      PrintExpr(operands[0], Context::kTyped);
      Write(", ");
      operands.erase(operands.begin());
    }
    PrintOperands(operands, context);
    Write(")");
  }
}

void Printer::VisitExpr_(const CastNode* node) {
  Write(node->type.element().ToString(), "(");
  PrintExpr(node->value, Context::kUntyped);
  Write(")");
}

void Printer::VisitExpr_(const BitcastNode* node) {
  Write("bitcast(", node->type.element().ToString(), ", ");
  PrintExpr(node->value, Context::kUntyped);
  Write(")");
}

void Printer::VisitExpr_(const IfExprNode* node) {
  if (const BinaryOperator* logical = AsLogical(node)) {
    const bool is_and = logical->precedence == Precedence::kAnd;
    PrintBinary(*logical, {node->condition, is_and ? node->then_value : node->else_value},
                Context::kTyped);
    return;
  }
  const std::vector<Context> contexts =
      ShareContext({node->then_value, node->else_value}, context_);
  Write("if ");
  PrintExpr(node->condition, Context::kTyped, Precedence::kOr);
  Write(" ");
  PrintBranch(node->then_value, contexts[0]);
  Write(" else ");
  if (PrecedenceOf(node->else_value) == Precedence::kAny) {
    PrintExpr(node->else_value, contexts[1]);
  } else {
    PrintBranch(node->else_value, contexts[1]);
  }
}

void Printer::VisitExpr_(const LoadNode* node) {
  PrintAccess(node->buffer, node->indices, node->mask);
}

void Printer::VisitExpr_(const RampNode* node) {
  Write("ramp(");
  PrintOperands({node->base, node->stride}, context_);
  Write(fmt::format(", {})", node->type.lanes));
}

void Printer::VisitExpr_(const BroadcastNode* node) {
  if (IsLiteral(node->value)) {
    Write(node->type.ToString(), "(", FormatLiteral(node->value), ")");
    return;
  }
  Write("broadcast(");
  PrintExpr(node->value, context_);
  Write(fmt::format(", {})", node->type.lanes));
}

void Printer::VisitExpr_(const ShuffleNode* node) {
  const bool extracts = node->values.size() == 1 && node->lanes.size() == 1;
  const bool concatenates = !extracts && IsConcatenation(node);
  Write(extracts ? "extract(" : (concatenates ? "concat(" : "shuffle("));
  PrintOperands(node->values, context_);
  if (!concatenates) {
    Write(extracts ? ", " : ", [");
    PrintList(node->lanes, [&](int lane) { Write(fmt::format("{}", lane)); });
    Write(extracts ? "" : "]");
  }
  Write(")");
}

void Printer::VisitExpr_(const CallNode* node) {
  Write(helpers_.Use(node->callee), "(");
  PrintOperands(node->args, Context::kTyped);
  Write(")");
}

void Printer::VisitExpr_(const BlockExprNode* node) {
  if (const ReduceNode* reduce = AsReduceExpr(Expr(node))) {
    PrintReduce(reduce->fold, context_);
  } else {
    PrintBody(node->body, {node->value}, context_);
  }
}

}  // namespace codegen::text
