#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include "sums.h"

int main() try {
  return check_sum([](int* values, int* total) {
    int sum = thrust::reduce(thrust::device, values, values + COUNT);
    REQUIRE(hipMemcpy, total, &sum, sizeof sum, hipMemcpyHostToDevice);
  });
} catch (const std::exception& error) {
  fail("%s", error.what());
}
