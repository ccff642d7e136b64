// Lets a host compiler build CodeGenCUDA's output. threads.cc defines what is declared here.

#define __device__
#define __global__
#define __launch_bounds__(threads)
// Blocks run one after another.
#define __shared__ static
#define __align__(bytes) __attribute__((aligned(bytes)))
#define memcpy __builtin_memcpy

extern "C" {
extern struct Dim3 { unsigned x, y, z; } threadIdx, blockIdx;
void EmulateBarrier();
unsigned long long EmulateShuffle(unsigned long long bits, int distance);

#define ONE(name) float name##f(float); double name(double);
#define TWO(name) float name##f(float, float); double name(double, double);
ONE(fabs) ONE(floor) ONE(ceil) ONE(trunc) ONE(rint) ONE(sqrt) ONE(exp) ONE(exp2) ONE(expm1)
ONE(log) ONE(log2) ONE(log1p) ONE(sin) ONE(cos) ONE(tan) ONE(asin) ONE(acos) ONE(atan) ONE(sinh)
ONE(cosh) ONE(tanh) ONE(asinh) ONE(acosh) ONE(atanh) ONE(erf) ONE(erfc)
TWO(copysign) TWO(fmod) TWO(pow) TWO(atan2)
float fmaf(float, float, float);
double fma(double, double, double);
}

static float rsqrtf(float x) { return 1 / sqrtf(x); }
static double rsqrt(double x) { return 1 / sqrt(x); }
static int __mulhi(int a, int b) { return (long long)a * b >> 32; }
static unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
static long long __mul64hi(long long a, long long b) { return (__int128)a * b >> 64; }
static unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}
static int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
static float __int_as_float(int x) { return __builtin_bit_cast(float, x); }

static float cg_from_f16(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
static unsigned short cg_to_f16(float x) { return __builtin_bit_cast(unsigned short, (_Float16)x); }
static float cg_from_bf16(unsigned short bits) { return __int_as_float(bits * 0x10000u); }
static unsigned short cg_to_bf16(float x) {
  const unsigned bits = __float_as_int(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#define __syncthreads EmulateBarrier
template <typename T> T __shfl_xor_sync(unsigned, T value, int distance) {
  unsigned long long bits = 0;
  memcpy(&bits, &value, sizeof(T));
  bits = EmulateShuffle(bits, distance);
  memcpy(&value, &bits, sizeof(T));
  return value;
}

// Only one thread runs at a time.
template <typename T> T cg_exchange(T* at, T value) { const T old = *at; *at = value; return old; }
template <typename T> T atomicAdd(T* at, T value) { return cg_exchange(at, *at + value); }
template <typename T> T atomicAnd(T* at, T value) { return cg_exchange(at, *at & value); }
template <typename T> T atomicOr(T* at, T value) { return cg_exchange(at, *at | value); }
template <typename T> T atomicCAS(T* at, T expected, T value) {
  return cg_exchange(at, *at == expected ? value : *at);
}
static float cg_flush(float x) { return fabsf(x) < 0x1p-126f ? 0 : x; }
static float atomicAdd(float* at, float value) {
  return cg_exchange(at, cg_flush(cg_flush(*at) + cg_flush(value)));
}

// Calls a kernel with the arguments of cuLaunchKernel. A braced list is evaluated in order.
template <typename... Params> void cg_call(void (*kernel)(Params...), void** args) {
  struct Call {
    Call(void (*kernel)(Params...), Params... values) { kernel(values...); }
  };
  Call{kernel, *static_cast<Params*>(*args++)...};
}
