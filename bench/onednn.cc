#include "onednn.h"

#include <dlfcn.h>

#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

namespace codegen::bench {
namespace {

dnnl::algorithm AlgorithmOf(const OneDnnActivation& call) {
  using enum dnnl::algorithm;
  using enum ops::Activation;
  const bool from_y = call.direction == ops::Direction::kBackwardFromY;
  switch (call.activation) {
    case kRelu:
      return from_y ? eltwise_relu_use_dst_for_bwd : eltwise_relu;
    case kElu:
      return from_y ? eltwise_elu_use_dst_for_bwd : eltwise_elu;
    case kTanh:
      return from_y ? eltwise_tanh_use_dst_for_bwd : eltwise_tanh;
    case kLogistic:
      return from_y ? eltwise_logistic_use_dst_for_bwd : eltwise_logistic;
    case kExp:
      return from_y ? eltwise_exp_use_dst_for_bwd : eltwise_exp;
    case kSqrt:
      return from_y ? eltwise_sqrt_use_dst_for_bwd : eltwise_sqrt;
    case kClipV2:
      return from_y ? eltwise_clip_v2_use_dst_for_bwd : eltwise_clip_v2;
    case kClip:
      return eltwise_clip;
    case kSquare:
      return eltwise_square;
    case kAbs:
      return eltwise_abs;
    case kLinear:
      return eltwise_linear;
    case kLog:
      return eltwise_log;
    case kPow:
      return eltwise_pow;
    case kSoftRelu:
      return call.alpha == 1 ? eltwise_soft_relu : call.alpha == -1 ? eltwise_logsigmoid : undef;
    case kSwish:
      return eltwise_swish;
    case kMish:
      return eltwise_mish;
    case kGeluTanh:
      return eltwise_gelu_tanh;
    case kGeluErf:
      return eltwise_gelu_erf;
    case kHardsigmoid:
      return undef;
    case kHardswish:
      return call.alpha == 1.0F / 6 && call.beta == 0.5F ? eltwise_hardswish : undef;
    case kRound:
      return eltwise_round;
  }
  return undef;
}

}  // namespace

bool OneDnnActivation::Exists() const {
  return ops::Exists(activation, direction) && AlgorithmOf(*this) != dnnl::algorithm::undef;
}

std::function<void()> OneDnnActivation::Bind(const Tensor& point, const Tensor& dy,
                                             const Tensor& result) const {
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const dnnl::memory::desc layout({point.size()}, dnnl::memory::data_type::f32,
                                  dnnl::memory::format_tag::a);
  const auto wrap = [&](const Tensor& tensor) {
    return dnnl::memory(layout, engine, tensor.host_data());
  };
  const dnnl::algorithm algorithm = AlgorithmOf(*this);
  const dnnl::eltwise_forward::primitive_desc forward(
      {dnnl::prop_kind::forward_training, algorithm, layout, alpha, beta}, engine);

  dnnl::primitive primitive = dnnl::eltwise_forward(forward);
  std::unordered_map<int, dnnl::memory> arguments;
  arguments[direction == ops::Direction::kBackwardFromY ? DNNL_ARG_DST : DNNL_ARG_SRC] =
      wrap(point);
  if (direction == ops::Direction::kForward) {
    arguments[DNNL_ARG_DST] = wrap(result);
  } else {
    primitive = dnnl::eltwise_backward({{algorithm, layout, layout, alpha, beta}, engine, forward});
    arguments[DNNL_ARG_DIFF_DST] = wrap(dy);
    arguments[DNNL_ARG_DIFF_SRC] = wrap(result);
  }
  return [engine, primitive, arguments, stream = dnnl::stream(engine),
          owners = std::vector{point, dy, result}]() mutable {
    primitive.execute(stream, arguments);
    stream.wait();
  };
}

// Through whichever OpenMP library oneDNN has loaded, which need not be our compiler's.
void SetOneDnnThreads(int count) {
  if (void* set = dlsym(RTLD_DEFAULT, "omp_set_num_threads")) {
    reinterpret_cast<void (*)(int)>(set)(count);
  }
}

}  // namespace codegen::bench
