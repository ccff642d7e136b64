#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "codegen/support/data_type.h"

namespace codegen {

// A target string taken apart: "opencl:storage=image,device=1".
struct TargetSpec {
  std::string backend;
  std::map<std::string, std::string> options;

  // Throws Error on a malformed string or a repeated option.
  static TargetSpec Parse(std::string_view text);
  std::string ToString() const;

  // Throws Error, listing `known`, if another option is present.
  void ExpectOptions(const std::set<std::string>& known) const;
  std::string Option(const std::string& name, const std::string& fallback) const;
  // The option's value, which must be one of `choices`.
  std::string Choice(const std::string& name, const std::string& fallback,
                     const std::set<std::string>& choices) const;
  int64_t Integer(const std::string& name, int64_t fallback) const;
};

enum class Execution : uint8_t {
  // A kernel is a range of tasks that a pool of threads shares. There are no work-items.
  kTasks,
  // A kernel is a grid of work-groups, with shared memory and barriers.
  kWorkGroups,
};

enum class FragmentUse : uint8_t { kNever, kPreferred, kOnly };

// What a backend can do, as plain data. Shared passes rewrite away whatever is not declared here,
// and the defaults are the least that a backend can offer: 32-bit scalars and no math library.
struct Target {
  TargetSpec spec;

  Execution execution = Execution::kWorkGroups;
  FragmentUse fragments = FragmentUse::kNever;

  // Types with arithmetic. f64 alone cannot be emulated.
  std::set<DataType> types = {kBool, kI32, kU32, kF32};
  // Element types of linear global and shared buffers. One that has no arithmetic is only ever
  // cast right after a load and right before a store.
  std::set<DataType> storage_types = {kI32, kU32, kF32};
  // Element types of textures and images, with the same rule. Any other type is viewed as the
  // unsigned integer of its width, and a 64-bit one as pairs of u32.
  std::set<DataType> texture_types = {kU8, kU16, kI32, kU32, kF32};
  // Element types with a native atomic add. Every backend has all atomic operations on u32, and on
  // u64 if that is listed here.
  std::set<DataType> atomic_types = {kI32, kU32};
  // Operations beyond the core set that the backend implements with the IR's full meaning and
  // within its error bound, for every type ("floor") or for one ("exp.f64"); and the names of
  // intrinsics that it spells itself. "cast_sat" is the saturating cast from a float, by the
  // integer's type; "div" on f32 says that `/` keeps its bound for divisors of every magnitude.
  std::set<std::string> builtins;

  // The width of a vector register or of the widest memory access. 0 turns vectorization off.
  int vector_bytes = 0;
  int vector_registers = 16;
  // Vectors reach the backend with a power of two of lanes, up to this many.
  int max_lanes = 1;
  // Without this a vector is only loaded, stored, built from scalars and taken apart.
  bool vector_arithmetic = false;
  // Masked and gathered vector accesses. Without this a vector access is a whole, dense ramp.
  bool masked_access = false;
  // Without this or masked_access, a vector access starts at a multiple of its lanes.
  bool unaligned_access = false;

  // Whether `/` and sqrt round correctly, rather than to within 3 ulp.
  bool exact_division = false;
  // Whether f32 arithmetic may flush denormal operands and results to zero.
  bool flushes_denormals = true;

  // Whether buffers may have Storage::kImage, up to this many texels a side. 0 if not.
  int64_t max_image_side = 0;
  // Textures that one kernel can read, and write.
  int max_texture_inputs = 0;
  int max_texture_outputs = 0;
  // Linear buffers that one kernel can bind. 0 is no limit.
  int max_buffers = 0;

  int max_group_size = 128;
  // Work-groups in each dimension of a launch.
  int64_t max_groups = 65535;
  // Whether a launch can end in a smaller group. See KernelSignature::counts_threads.
  bool partial_groups = false;
  int64_t shared_bytes = 16384;
  // Lanes of a sub-group, or 0 if the backend has no sub-group operations.
  int subgroup_size = 0;
  // One invocation's budget for all its loops, each run of a loop costing its trips plus one.
  // 0 is no limit.
  int64_t max_loop_trips = 0;

  bool HasType(DataType type) const { return types.contains(type.element()); }
  bool HasBuiltin(std::string_view name, DataType type) const;

  // Throws Error if the declarations contradict each other.
  void Validate() const;
};

}  // namespace codegen
