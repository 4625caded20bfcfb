#include <hip/hip_runtime.h>
extern "C" __global__ void qsa_prefill(float* x) { *x = sinf(*x); }
