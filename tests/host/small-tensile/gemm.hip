#include <hip/hip_runtime.h>

// Tensile, too, leaves the build's output path in a code object.
__device__ char built_for[] = PREFIX;

extern "C" __global__ void gemm(const float *a, const float *b, float *c) { c[threadIdx.x] += a[0] * b[threadIdx.x]; }
