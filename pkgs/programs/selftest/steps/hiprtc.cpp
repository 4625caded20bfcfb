// A kernel that is compiled at run time, as PyTorch, MIOpen and rocFFT do it.
#include <hip/hiprtc.h>

#include <string>

#include "mirrored_roots.h"

const char* const SOURCE = R"(
extern "C" __global__ void mirror_roots_at_run_time(float* values) {
  __shared__ float roots[THREADS];
  float& value = values[blockIdx.x * THREADS + threadIdx.x];
  roots[threadIdx.x] = sqrtf(value);
  __syncthreads();
  value = roots[THREADS - 1 - threadIdx.x];
})";

std::vector<char> compile() {
  hipDeviceProp_t properties;
  REQUIRE(hipGetDeviceProperties, &properties, 0);
  std::string target = std::string("--offload-arch=") + properties.gcnArchName, threads = "-DTHREADS=" + std::to_string(THREADS);
  const char* options[] = {target.c_str(), threads.c_str()};

  hiprtcProgram program;
  size_t size;
  REQUIRE(hiprtcCreateProgram, &program, SOURCE, "mirror_roots.hip", 0, nullptr, nullptr);
  if (hiprtcResult result = hiprtcCompileProgram(program, 2, options)) {
    REQUIRE(hiprtcGetProgramLogSize, program, &size);
    std::vector<char> log(size + 1);
    if (size) REQUIRE(hiprtcGetProgramLog, program, log.data());
    fail("%s\nhiprtcCompileProgram: %s", log.data(), hiprtcGetErrorString(result));
  }
  REQUIRE(hiprtcGetCodeSize, program, &size);
  std::vector<char> code(size);
  REQUIRE(hiprtcGetCode, program, code.data());
  return code;
}

int main() {
  std::vector<char> code = compile();
  hipModule_t module;
  hipFunction_t kernel;
  REQUIRE(hipModuleLoadData, &module, code.data());
  REQUIRE(hipModuleGetFunction, &kernel, module, "mirror_roots_at_run_time");
  float* values = upload_squares();
  void* arguments[] = {&values};
  REQUIRE(hipModuleLaunchKernel, kernel, BLOCKS, 1, 1, THREADS, 1, 1, 0, nullptr, arguments, nullptr);
  return check_mirrored_roots(values);
}
