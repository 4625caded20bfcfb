// A kernel that hipcc compiled.
#include <hip/hip_runtime.h>

#include "mirrored_roots.h"

extern "C" __global__ void mirror_roots(float* values) {
  __shared__ float roots[THREADS];
  float& value = values[blockIdx.x * THREADS + threadIdx.x];
  roots[threadIdx.x] = sqrtf(value);
  __syncthreads();
  value = roots[THREADS - 1 - threadIdx.x];
}

int main() {
  float* values = upload_squares();
  mirror_roots<<<BLOCKS, THREADS>>>(values);
  require(hipGetLastError(), "the launch");
  return check_mirrored_roots(values);
}
