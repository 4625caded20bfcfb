#include <hip/hip_runtime.h>

#ifndef EXL3_HIP_STG_PAD
#error Upstream's default is missing.
#endif

__global__ void twice(float* values) { values[threadIdx.x] *= 2; }
