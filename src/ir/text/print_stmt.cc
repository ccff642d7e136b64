#include "ir/analysis.h"
#include "ir/text/printer.h"

namespace codegen::text {

void Printer::PrintStatements(const Stmt& stmt) {
  if (!stmt) return;
  if (stmt->kind != StmtKind::kBlock) NewLine();
  VisitStmt(stmt);
}

void Printer::PrintBody(const Stmt& stmt) {
  Write(" ");
  PrintBody(stmt, {}, Context::kTyped);
}

void Printer::PrintBody(const Stmt& stmt, const std::vector<Expr>& values, Context context) {
  const auto region = names_.Enter();
  const auto print_values = [&] {
    // One value may have the context to itself; a tuple's values have no type in common.
    PrintList(values, [&](const Expr& value) {
      const bool settles = values.size() > 1 && context == Context::kUntyped;
      PrintExpr(value, settles ? DefaultContext(value.type()) : context);
    });
  };
  if (IsEmpty(stmt)) {
    Write(values.empty() ? "{" : "{ ");
    print_values();
    Write(values.empty() ? "}" : " }");
    return;
  }
  Write("{");
  ++indent_;
  PrintStatements(stmt);
  if (!values.empty()) NewLine();
  print_values();
  --indent_;
  NewLine();
  Write("}");
}

void Printer::PrintAxis(const Axis& axis) {
  Define(axis.var);
  Write(" in ");
  PrintExpr(axis.begin, Context::kTyped, Precedence::kOr);
  Write("..");
  PrintExpr(axis.end, Context::kTyped, Precedence::kOr);
  if (axis.binding == Binding::kNone) return;
  const std::string_view style = Spell(kLoopStyles, axis.binding);
  Write(style.empty() ? " on " : " ", style, Spell(kLoopPlaces, axis.binding));
}

void Printer::PrintFoldHead(const Fold& fold) {
  const Combiner& combiner = fold.combiner;
  const bool is_custom = combiner.kind == CombinerKind::kCustom;
  Write(is_custom ? helpers_.Use(combiner.function) : "", Spell(kCombiners, combiner.kind), "(");
  PrintList(fold.axes, [&](const Axis& axis) { PrintAxis(axis); });
  Write(") ");
  if (!is_custom) return;
  Write("identity(");
  PrintOperands(combiner.identity, Context::kTyped);
  Write(") ");
}

Printer::Context Printer::FoldContext(const Fold& fold) {
  if (fold.combiner.kind == CombinerKind::kCustom) return Context::kTyped;
  return fold.values.size() == 1 ? DefaultContext(fold.values[0].type()) : Context::kUntyped;
}

void Printer::PrintReduce(const Fold& fold, Context context) {
  const auto region = names_.Enter();
  Write("reduce ");
  PrintFoldHead(fold);
  const bool is_custom = fold.combiner.kind == CombinerKind::kCustom;
  PrintBody(fold.body, fold.values, is_custom ? Context::kTyped : context);
}

void Printer::VisitStmt_(const BlockNode* node) {
  for (const Stmt& stmt : node->stmts) PrintStatements(stmt);
}

void Printer::VisitStmt_(const LetNode* node) {
  Write("let ");
  Define(node->var);
  Write(" = ");
  PrintValue(node->value);
}

void Printer::VisitStmt_(const AllocNode* node) {
  const BufferNode& buffer = *node->buffer;
  const bool is_plain =
      buffer.is_variable() && !buffer.layout && buffer.storage == Storage::kLinear;
  Write(is_plain ? "var " : "alloc ");
  Define(node->buffer);
  if (is_plain) {
    Write(": ", buffer.type.ToString());
  } else {
    PrintBufferType(buffer);
  }
  if (!node->init) return;
  Write(" = ");
  PrintExpr(node->init, Context::kTyped);
}

void Printer::VisitStmt_(const ViewNode* node) {
  // In a fragment the base is free, and should keep its name.
  names_.Use(node->base.get(), node->base->name);
  Write("view ");
  Define(node->view);
  PrintBufferType(*node->view);
  Write(" = ");
  Use(node->base);
}

void Printer::VisitStmt_(const StoreNode* node) {
  PrintAccess(node->buffer, node->indices, node->mask);
  Write(" = ");
  PrintExpr(node->value, Context::kTyped);
}

void Printer::VisitStmt_(const AtomicNode* node) {
  if (node->previous) {
    Write("let ");
    Define(node->previous);
    Write(" = atomic compare_exchange(");
  } else {
    Write("atomic ", Spell(kAtomics, node->op), "(");
  }
  PrintAccess(node->buffer, node->indices, {});
  for (const Expr& operand : {node->expected, node->value}) {
    if (!operand) continue;
    Write(", ");
    PrintExpr(operand, Context::kTyped);
  }
  Write(")");
}

void Printer::VisitStmt_(const IfNode* node) {
  Write("if ");
  PrintExpr(node->condition, Context::kTyped, Precedence::kOr);
  PrintBody(node->then_body);
  if (IsEmpty(node->else_body)) return;
  if (const auto* next = node->else_body.As<IfNode>()) {
    Write(" else ");
    VisitStmt_(next);
  } else {
    Write(" else");
    PrintBody(node->else_body);
  }
}

void Printer::VisitStmt_(const ForNode* node) {
  const auto region = names_.Enter();
  Write(node->parallel ? "parallel " : "for ");
  PrintAxis(node->axis);
  while (const auto* inner = node->body.As<ForNode>()) {
    const bool is_bound =
        node->axis.binding != Binding::kNone || inner->axis.binding != Binding::kNone;
    if (is_bound || inner->parallel != node->parallel) break;
    Write(", ");
    PrintAxis(inner->axis);
    node = inner;
  }
  PrintBody(node->body);
}

void Printer::VisitStmt_(const WhileNode* node) {
  Write("while ");
  PrintExpr(node->condition, Context::kTyped, Precedence::kOr);
  PrintBody(node->body);
}

void Printer::VisitStmt_(const ReduceNode* node) {
  Write("let ");
  PrintList(node->fold.results, [&](const Var& result) { Define(result); });
  Write(" = ");
  PrintReduce(node->fold, FoldContext(node->fold));
}

void Printer::VisitStmt_(const ScanNode* node) {
  const auto region = names_.Enter();
  const Fold& fold = node->fold;
  Write("scan ");
  PrintFoldHead(fold);
  PrintBody(fold.body, fold.values, FoldContext(fold));
  Write(" as ");
  PrintList(fold.results, [&](const Var& result) { Define(result); });
  PrintBody(node->consumer);
}

void Printer::VisitStmt_(const BarrierNode* /*node*/) { Write("barrier"); }

void Printer::VisitStmt_(const FaultNode* node) { Write("fault ", Quote(node->message, '"')); }

void Printer::VisitStmt_(const KernelNode* node) {
  Write("kernel ", SpellName(node->name));
  if (node->kernel_kind == KernelKind::kFragment) Write(" fragment");
  PrintBody(node->body);
}

}  // namespace codegen::text
