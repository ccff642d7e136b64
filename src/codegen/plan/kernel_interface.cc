#include "codegen/plan/kernel_interface.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "codegen/ir/make.h"
#include "codegen/ir/visitor.h"
#include "codegen/plan/flat_launch.h"
#include "ir/analysis.h"

namespace codegen {
namespace {

// The elements from a buffer's first to its last.
Expr ElementsOf(const BufferNode& buffer) {
  const std::vector<Expr>& shape = buffer.physical_shape();
  Expr count;
  for (const Expr& extent : shape) {
    const Expr clamped = AsInt(extent) >= 0 ? extent : Max(extent, 0);
    count = count ? count * clamped : clamped;
  }
  if (!count) return MakeIndex(1);
  if (buffer.strides.empty()) return count;
  Expr span = MakeIndex(1);
  for (size_t d = 0; d < shape.size(); ++d) span = span + (shape[d] - 1) * buffer.strides[d];
  return MakeIfExpr(count > 0, span, MakeIndex(0));
}

struct BufferParam {
  Buffer buffer;
  int32_t memory;
  size_t first_use;
  Expr elements;
  bool is_read = false;
  bool is_written = false;

  Access access() const {
    if (!is_written) return Access::kIn;
    return is_read ? Access::kInOut : Access::kOut;
  }
};

// Takes out of a kernel's body what becomes its parameters.
class BodyRewriter : public IRMutator {
 public:
  explicit BodyRewriter(const KernelContext& context) : context_(context) {}

  std::vector<BufferParam> buffers;
  std::vector<Buffer> scratch;
  Buffer status;

 protected:
  using IRMutator::VisitExpr_;
  using IRMutator::VisitStmt_;

  Stmt VisitStmt_(const ViewNode* node) override {
    const int32_t memory = MemoryOf(node->base);
    if (memory < 0) return IRMutator::VisitStmt_(node);
    views_[node->view.get()] = memory;
    return MakeBlock();
  }

  Stmt VisitStmt_(const AllocNode* node) override {
    if (context_.target.execution != Execution::kTasks || node->buffer->scope != Scope::kShared) {
      return IRMutator::VisitStmt_(node);
    }
    scratch.push_back(node->buffer);
    return node->init ? MakeStore(node->buffer, {}, VisitExpr(node->init)) : MakeBlock();
  }

  Stmt VisitStmt_(const FaultNode* node) override {
    if (!status) {
      status = MakeBuffer(
          {.name = "status", .type = kU32, .shape = {MakeIndex(1)}, .scope = Scope::kGlobal});
    }
    return MakeStore(status, {MakeIndex(0)}, MakeInt(kU32, context_.fault_code(*node)), {},
                     node->location);
  }

  Expr VisitExpr_(const LoadNode* node) override {
    Note(node->buffer, /*reads=*/true, /*writes=*/false);
    return IRMutator::VisitExpr_(node);
  }
  Stmt VisitStmt_(const StoreNode* node) override {
    // A texel is written whole, so the lanes that a mask leaves out are read and written back.
    const bool keeps_lanes = node->mask && node->buffer->storage != Storage::kLinear;
    Note(node->buffer, /*reads=*/keeps_lanes, /*writes=*/true);
    return IRMutator::VisitStmt_(node);
  }
  Stmt VisitStmt_(const AtomicNode* node) override {
    Note(node->buffer, /*reads=*/true, /*writes=*/true);
    return IRMutator::VisitStmt_(node);
  }

 private:
  // -1 for the kernel's own buffers.
  int32_t MemoryOf(const Buffer& buffer) const {
    for (const MemoryNumbers* numbers : {&context_.memories, &views_}) {
      if (const auto found = numbers->find(buffer.get()); found != numbers->end()) {
        return found->second;
      }
    }
    return -1;
  }

  // Flat views of one memory under one type share a parameter, so that it can be `restrict`.
  size_t AddParam(const Buffer& buffer, int32_t memory) {
    const auto is_flat = [](const Buffer& b) { return b->shape.size() == 1 && b->strides.empty(); };
    const auto twin = std::ranges::find_if(buffers, [&](const BufferParam& param) {
      return param.memory == memory && is_flat(param.buffer) && is_flat(buffer) &&
             param.buffer->type == buffer->type && param.buffer->storage == buffer->storage;
    });
    if (twin == buffers.end()) {
      buffers.push_back({buffer, memory, buffers.size(), ElementsOf(*buffer)});
      return buffers.size() - 1;
    }
    twin->elements = Max(twin->elements, ElementsOf(*buffer));
    Replace(buffer, twin->buffer);
    return twin - buffers.begin();
  }

  void Note(const Buffer& buffer, bool reads, bool writes) {
    const int32_t memory = MemoryOf(buffer);
    if (memory < 0) return;
    const auto [position, is_new] = positions_.try_emplace(buffer.get());
    if (is_new) position->second = AddParam(buffer, memory);
    buffers[position->second].is_read |= reads;
    buffers[position->second].is_written |= writes;
  }

  const KernelContext& context_;
  MemoryNumbers views_;
  std::unordered_map<const BufferNode*, size_t> positions_;
};

// Drops the definitions at the top that only the removed views used.
Stmt WithoutUnusedLets(const Stmt& body) {
  std::vector<Stmt> stmts = Statements(body);
  VarSet used;
  for (size_t i = stmts.size(); i-- > 0;) {
    const auto* let = stmts[i].As<LetNode>();
    if (let != nullptr && let->value.is_pure() && !used.contains(let->var.get())) {
      stmts[i] = {};
      continue;
    }
    for (const Var& var : FindFreeUses(stmts[i]).vars) used.insert(var.get());
  }
  return MakeBlock(std::move(stmts));
}

class HelperCollector {
 public:
  explicit HelperCollector(const Target& target) : target_(target) {}

  template <typename Node>
  void Collect(const Node& root) {
    ForEachExpr(root, [&](const Expr& expr) {
      if (const auto* call = expr.As<CallNode>()) Add(call->callee);
    });
  }

  std::vector<Helper> helpers;

 private:
  void Add(const Helper& helper) {
    if (helper->is_intrinsic && target_.builtins.contains(helper->name)) return;
    if (!seen_.insert(helper.get()).second) return;
    if (helper->body) Collect(helper->body);
    for (const Expr& result : helper->results) Collect(result);
    helpers.push_back(helper);
  }

  const Target& target_;
  std::unordered_set<const HelperNode*> seen_;
};

class InterfaceBuilder {
 public:
  InterfaceBuilder(const KernelNode& node, const KernelContext& context)
      : node_(node), context_(context) {}

  KernelInterface Build(std::string name) {
    BodyRewriter rewriter(context_);
    Kernel& kernel = result_.kernel;
    kernel.signature.name = std::move(name);
    kernel.signature.kind = node_.kernel_kind;
    kernel.index_bits = context_.index_bits;
    kernel.body = WithoutUnusedLets(rewriter.VisitStmt(node_.body));
    HelperCollector collector(context_.target);
    collector.Collect(kernel.body);
    kernel.helpers = std::move(collector.helpers);

    FindGrid();
    if (context_.target.partial_groups) CountThreads();
    AddBuffers(std::move(rewriter.buffers));
    for (const Buffer& buffer : rewriter.scratch) {
      Add(ParamKind::kScratch, {buffer, {}, Access::kInOut}, {.value = ElementsOf(*buffer)});
    }
    for (const Var& var : FindFreeUses(kernel.body).vars) {
      Add(ParamKind::kScalar, {nullptr, var}, {.value = var});
    }
    if (rewriter.status) Add(ParamKind::kStatus, {rewriter.status, {}, Access::kOut}, {});
    CheckLimits();
    return std::move(result_);
  }

 private:
  void FindGrid() {
    std::array<int, 3>& group_size = result_.kernel.signature.group_size;
    ForEachStmt(result_.kernel.body, [&](const Stmt& stmt) {
      const auto* loop = stmt.As<ForNode>();
      if (loop == nullptr || !(IsGroup(loop->axis.binding) || IsThread(loop->axis.binding))) return;
      const Axis& axis = loop->axis;
      const int dimension = DimensionOf(axis.binding);
      Require(AsInt(axis.begin) == 0, "a group or thread loop does not start at 0");
      if (IsGroup(axis.binding)) {
        Require(!result_.groups[dimension], "two group loops have one dimension");
        result_.groups[dimension] = axis.end;
        return;
      }
      const int64_t threads = AsInt(axis.end).value_or(0);
      Require(threads >= 1, "a thread loop has no constant, positive extent");
      Require(group_size[dimension] == 1 || group_size[dimension] == threads,
              "two thread loops of one dimension differ");
      group_size[dimension] = static_cast<int>(std::min<int64_t>(threads, kAbsurdGroupSize));
    });
    for (Expr& groups : result_.groups) {
      if (!groups) groups = MakeIndex(1);
    }
  }

  void CountThreads() {
    const std::optional<ExactLaunch> exact = WithoutSurplusThreads(result_.kernel.body);
    if (!exact) return;
    result_.kernel.body = exact->body;
    result_.kernel.signature.counts_threads = true;
    result_.groups[0] = exact->threads;
  }

  void AddBuffers(std::vector<BufferParam> buffers) {
    std::ranges::sort(buffers, {}, [](const auto& p) { return std::pair(p.memory, p.first_use); });
    for (const BufferParam& param : buffers) {
      const bool is_image = param.buffer->storage == Storage::kImage;
      Require(!is_image || param.buffer->physical_shape().size() == 3, "an image lacks rank 3");
      Add(ParamKind::kBuffer, {param.buffer, {}, param.access()},
          {param.memory, param.elements, is_image ? param.buffer->physical_shape()[1] : Expr()});
      const auto siblings =
          std::ranges::equal_range(buffers, param.memory, {}, &BufferParam::memory);
      result_.kernel.signature.params.back().is_aliased =
          siblings.size() > 1 && std::ranges::any_of(siblings, &BufferParam::is_written);
    }
  }

  void Add(ParamKind kind, Param param, HostArgument argument) {
    DataType type = param.buffer ? param.buffer->type : param.scalar.type();
    if (type.is_index()) type = (context_.index_bits == 32 ? kI32 : kI64).WithLanes(type.lanes);
    result_.kernel.signature.params.push_back(
        {param.name(), kind, type, param.access,
         param.buffer ? param.buffer->storage : Storage::kLinear});
    result_.kernel.params.push_back(std::move(param));
    result_.arguments.push_back(std::move(argument));
  }

  void CheckLimits() const {
    const Target& target = context_.target;
    const KernelSignature& signature = result_.kernel.signature;
    const auto limit = [&](const char* what, int64_t needed, int64_t allowed) {
      if (needed <= allowed) return;
      throw UnsupportedError(
          what,
          fmt::format("the kernel {} needs {} {}, and {} allows {}", signature.name, needed, what,
                      target.spec.ToString(), allowed),
          node_.location);
    };
    if (target.execution != Execution::kWorkGroups || signature.kind != KernelKind::kCompute)
      return;
    const auto [x, y, z] = signature.group_size;
    limit("threads in a group", int64_t{x} * y * z, target.max_group_size);
    if (target.max_buffers == 0) return;
    limit("buffers",
          std::ranges::count_if(signature.params,
                                [](const KernelParam& param) {
                                  return param.kind != ParamKind::kScalar &&
                                         param.storage == Storage::kLinear;
                                }),
          target.max_buffers);
  }

  void Require(bool holds, std::string_view otherwise) const {
    if (holds) return;
    throw InternalError(
        fmt::format("in the kernel {}, {}", result_.kernel.signature.name, otherwise));
  }

  // Beyond every device, yet three of them multiply without overflow.
  static constexpr int64_t kAbsurdGroupSize = 1 << 20;

  const KernelNode& node_;
  const KernelContext& context_;
  KernelInterface result_;
};

}  // namespace

KernelInterface ExtractKernel(const KernelNode& node, std::string name,
                              const KernelContext& context) {
  return InterfaceBuilder(node, context).Build(std::move(name));
}

}  // namespace codegen
