#include <hip/hip_runtime.h>

#include <hipcub/block/block_reduce.hpp>

#include "sums.h"

__global__ void sum_in_block(const int* values, int* total) {
  int own[8];
  for (int index = 0; index < 8; index++) own[index] = threadIdx.x * 8 + index < COUNT ? values[threadIdx.x * 8 + index] : 0;
  __shared__ hipcub::BlockReduce<int, 128>::TempStorage storage;
  int sum = hipcub::BlockReduce<int, 128>(storage).Sum(own);
  if (threadIdx.x == 0) *total = sum;
}

int main() {
  return check_sum([](int* values, int* total) {
    sum_in_block<<<1, 128>>>(values, total);
    require(hipGetLastError(), "the launch");
  });
}
