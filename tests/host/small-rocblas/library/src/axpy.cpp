#include <hip/hip_runtime.h>

__global__ void axpy(float a, const float *x, float *y) { y[threadIdx.x] += a * x[threadIdx.x]; }

extern "C" void rocblas_saxpy(float a, const float *x, float *y) { axpy<<<1, 64>>>(a, x, y); }
