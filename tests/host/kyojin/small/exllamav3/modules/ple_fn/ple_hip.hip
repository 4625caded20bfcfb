#include <hip/hip_runtime.h>
extern "C" __global__ void ple_hip(float* x) { *x = sinf(*x); }
