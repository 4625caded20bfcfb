#include <hip/hip_runtime.h>
extern "C" __global__ void qsa_prefill_wmma(float* x) { *x = sinf(*x) * 2; }
