#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "codegen/codegen/codegen_c.h"

namespace codegen {

namespace opencl {
struct LanewiseMap;
}  // namespace opencl

// Prints OpenCL C 1.2. docs/opencl.md describes its output.
class CodeGenOpenCL : public CodeGenC {
 public:
  explicit CodeGenOpenCL(Target target);

  // What a device needs to run the kernels printed so far, as in DeviceCode::required_features.
  const std::set<std::string>& required_features() const { return features_; }

 protected:
  using CodeGenC::VisitExpr_;
  using CodeGenC::VisitStmt_;

  void InitFuncState(const Kernel& kernel) override;
  std::string PrintPrologue() override;
  void OpenKernel(const Kernel& kernel) override;
  Code BindThreadIndex(const Axis& axis) override;
  bool IsReserved(std::string_view name) const override;
  void VisitStmt_(const ForNode* node) override;

  std::string PrintType(DataType type) override;
  Code PrintNonFinite(DataType type, double value) override;
  Code PrintCast(DataType type, Code value) override;
  Code PrintBitcast(DataType type, Code value) override;
  Code PrintOp(Op op, DataType type, std::vector<Code> args) override;
  Code VisitExpr_(const OpNode* node) override;

  bool HasVectorForm(const Expr& expr) override;
  Code PrintVector(DataType type, const std::vector<Code>& lanes) override;
  Code PrintLane(const Code& vector, int lane) override;
  Code PrintBroadcast(DataType type, Code value) override;
  Code PrintShuffle(DataType type, std::vector<Code> values,
                    const std::vector<int>& lanes) override;

  void DeclareArray(const Buffer& buffer, int64_t elements) override;
  Code GetBufferRef(const Buffer& buffer, const Code& index) override;
  Code PrintVectorLoad(const Buffer& buffer, const Expr& first, DataType type) override;
  void PrintVectorStore(const Buffer& buffer, const Expr& first, Code value) override;
  Code PrintAtomic(AtomicOp op, const Buffer& buffer, const Code& element,
                   std::vector<Code> operands) override;
  Code VisitExpr_(const LoadNode* node) override;
  void VisitStmt_(const StoreNode* node) override;

  Code PrintLaneExchange(Code value, int distance) override;
  Code PrintSubgroupReduce(CombinerKind kind, Code value) override;

 private:
  // Whether this is f16 on a device that only stores it. Such a value is held in a float.
  bool IsStoredHalf(DataType type) const;
  // Whether the kernel also sees these bytes under another type.
  bool IsPunned(const Buffer& buffer) const;
  std::vector<std::string> DeclareParameter(const Param& param, const KernelParam& description);
  // The position of a vector among those of its buffer, if it is aligned. Otherwise null.
  Expr AlignedPosition(const Buffer& buffer, const Expr& first, DataType type) const;
  // `buffer + first`.
  Code PointerTo(const Buffer& buffer, const Expr& first);
  Code AlignedVector(const Buffer& buffer, const Expr& position, DataType type, bool is_const);

  // images.cc
  Code FoldedCoordinates(const Code& texel);
  Code TexelCoordinates(const Buffer& buffer, const std::vector<Expr>& indices);
  Code ReadTexel(const Buffer& buffer, const Code& coordinates);
  Code LoadFromImage(const LoadNode& load);
  void StoreToImage(const StoreNode& store);

  // subgroups.cc
  void PrintInBlocks(const opencl::LanewiseMap& map);
  Code BlockPointer(const Buffer& buffer, bool is_const);
  Code ReadBlock(const Buffer& buffer, DataType type);
  void WriteBlock(const Buffer& buffer, Code value);

  std::set<std::string> features_;
  // Null unless the kernel can use block loads and stores.
  std::shared_ptr<const opencl::LanewiseMap> map_;
  // While those are printed, the name of the sub-group's first index.
  std::string block_start_;
  // The read_only argument of each image that the kernel reads.
  std::map<Buffer, std::string> read_images_;
};

}  // namespace codegen
