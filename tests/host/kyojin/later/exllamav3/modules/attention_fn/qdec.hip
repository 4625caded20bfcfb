#include <hip/hip_runtime.h>
extern "C" __global__ void qdec(float* x) { *x = sinf(*x) * HD; }
