#include "transform/fragments/pack_inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "codegen/ir/make.h"
#include "transform/fragments/accesses.h"

namespace codegen {
namespace {

class PackedLoads : public IRMutator {
 public:
  PackedLoads(Buffer pack, std::unordered_map<Buffer, Expr> starts)
      : pack_(std::move(pack)), starts_(std::move(starts)) {}

 protected:
  using IRMutator::VisitExpr_;

  Expr VisitExpr_(const LoadNode* node) override {
    const auto start = starts_.find(node->buffer);
    if (start == starts_.end()) return IRMutator::VisitExpr_(node);
    return MakeLoad(pack_, {start->second + FlatIndexOf(node->buffer, VisitExprs(node->indices))},
                    VisitOptional(node->mask), node->location);
  }

 private:
  Buffer pack_;
  std::unordered_map<Buffer, Expr> starts_;
};

// As many read-only inputs of the commonest type as one kernel can read.
std::vector<Buffer> ChooseInputs(const Stmt& body, const OuterScope& outer, const Target& target) {
  const FreeUses uses = FindFreeUses(body);
  const BufferSet written = outer.RootsOf(uses.writes);
  std::map<DataType, std::vector<Buffer>> by_type;
  std::vector<Buffer> chosen;
  for (const Buffer& input : uses.reads) {
    if (outer.Overlaps({input}, written)) continue;
    std::vector<Buffer>& same = by_type[input->type];
    if (std::ssize(same) < target.max_texture_inputs) same.push_back(input);
    if (same.size() > chosen.size()) chosen = same;
  }
  return chosen;
}

}  // namespace

Stmt PackInputs(const Stage& stage, OuterScope& outer, const Target& target,
                const StageRewrite& next) {
  const Stmt body = stage.FullBody();
  const SourceLocation& at = stage.body->location;
  const std::vector<Buffer> inputs = ChooseInputs(body, outer, target);
  if (inputs.size() < 2) {
    throw UnsupportedError(
        "texture units",
        fmt::format("a fragment shader can read at most {} tensors", target.max_texture_inputs),
        at);
  }
  const OuterScope::Scope scope(outer);
  std::vector<Stmt> stmts;
  std::unordered_map<Buffer, Expr> starts;
  const Var position = MakeVar("position");
  Expr texels = MakeIndex(0);
  Expr element;
  for (const Buffer& input : inputs) {
    const Buffer flat = FlatViewOf(input, Storage::kLinear, outer.analyzer());
    stmts.push_back(MakeView(flat, outer.RootOf(input)));
    outer.DefineView(*stmts.back().As<ViewNode>());
    const Expr start = starts[input] = texels * 4;
    const Expr own = MakeLoad(flat, {position - start});
    element = element ? MakeIfExpr(position >= start, own, element) : own;
    texels = outer.Name(texels + flat->shape[0] / 4, "packed_texels", stmts);
  }
  const Buffer pack = MakeBuffer(
      {.name = "packed", .type = inputs[0]->type, .shape = {texels * 4}, .location = at});
  stmts.push_back(outer.CheckCountable(pack->shape[0], "the pack of inputs", at));
  stmts.push_back(MakeAlloc(pack));
  stmts.push_back(next({{{position, MakeIndex(0), pack->shape[0]}},
                        {},
                        MakeStore(pack, {position}, element, {}, at)}));
  stmts.push_back(next({stage.axes, {}, PackedLoads(pack, std::move(starts)).VisitStmt(body)}));
  return MakeBlock(std::move(stmts));
}

}  // namespace codegen
