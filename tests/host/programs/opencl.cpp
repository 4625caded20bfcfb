// A kernel through OpenCL's loader, which finds the driver by its entry.
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

#include "hip_step.h"

int main() {
  const char* source = "kernel void take_roots(global float* values) { values[get_global_id(0)] = sqrt(values[get_global_id(0)]); }";
  std::vector<float> values(256), expected(values.size());
  size_t count = values.size(), bytes = count * sizeof(float);
  for (size_t index = 0; index < count; index++) expected[index] = index + 2, values[index] = (index + 2) * (index + 2);

  cl_platform_id platform;
  cl_device_id device;
  cl_int status;
  REQUIRE(clGetPlatformIDs, 1, &platform, nullptr);
  REQUIRE(clGetDeviceIDs, platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  require(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, &status);
  require(status, "clCreateCommandQueueWithProperties");
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  REQUIRE(clBuildProgram, program, 1, &device, "", nullptr, nullptr);
  cl_kernel kernel = clCreateKernel(program, "take_roots", nullptr);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values.data(), nullptr);
  REQUIRE(clSetKernelArg, kernel, 0, sizeof buffer, &buffer);
  REQUIRE(clEnqueueNDRangeKernel, queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr);
  REQUIRE(clEnqueueReadBuffer, queue, buffer, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr);
  return compare(values, expected, 0.01);
}
