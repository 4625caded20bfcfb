#include <dlfcn.h>
#include <hip/hip_runtime.h>

// The tests read from its bundle which GPUs the host library is compiled for.
__global__ void fill(float *values) { values[threadIdx.x] = 1; }

extern "C" const char *hipblaslt_file() {
  Dl_info loaded;
  return dladdr(reinterpret_cast<void *>(&hipblaslt_file), &loaded) ? loaded.dli_fname : "";
}
