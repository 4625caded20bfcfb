// What the steps on HIP share.
#pragma once
#include <hip/hip_runtime_api.h>

#include "step.h"

inline void require(hipError_t status, const char* call) {
  if (status != hipSuccess) fail("%s: %s", call, hipGetErrorString(status));
}
// For the libraries, each of which has its own type of status.
template <typename LibraryStatus>
void require(LibraryStatus status, const char* call) {
  if (int(status) != 0) fail("%s: status %d", call, int(status));
}
#define REQUIRE(function, ...) require(function(__VA_ARGS__), #function)

// The process is short, so nothing is freed.
template <typename Value>
Value* upload(const std::vector<Value>& values) {
  void* copy;
  REQUIRE(hipMalloc, &copy, values.size() * sizeof(Value));
  REQUIRE(hipMemcpy, copy, values.data(), values.size() * sizeof(Value), hipMemcpyHostToDevice);
  return static_cast<Value*>(copy);
}

template <typename Value>
std::vector<Value> download(const Value* on_gpu, size_t count) {
  std::vector<Value> values(count);
  REQUIRE(hipDeviceSynchronize);
  REQUIRE(hipMemcpy, values.data(), on_gpu, count * sizeof(Value), hipMemcpyDeviceToHost);
  return values;
}
