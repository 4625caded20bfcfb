#include <hip/hip_runtime.h>
extern "C" __global__ void gr_mix(float* x) { *x = sinf(*x); }
