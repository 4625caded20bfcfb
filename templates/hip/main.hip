#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

__global__ void take_roots(float* roots) { roots[threadIdx.x] = sqrtf(threadIdx.x); }

void check(hipError_t status) {
  if (status != hipSuccess) {
    std::fprintf(stderr, "HIP: %s\n", hipGetErrorString(status));
    std::exit(1);
  }
}

int main() {
  float roots[10], *on_gpu;
  check(hipMalloc(&on_gpu, sizeof roots));
  take_roots<<<1, 10>>>(on_gpu);
  check(hipGetLastError());
  check(hipMemcpy(roots, on_gpu, sizeof roots, hipMemcpyDeviceToHost));
  std::printf("The GPU says that the root of 9 is %g.\n", roots[9]);
}
