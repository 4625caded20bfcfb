// The Cholesky factor of a small matrix, in place of its lower half.
#include <hipsolver/hipsolver.h>

#include "hip_step.h"

int main() {
  float* matrix = upload<float>({4, 2, 2, 10});
  hipsolverHandle_t handle;
  REQUIRE(hipsolverCreate, &handle);
  REQUIRE(hipsolverSpotrf, handle, HIPSOLVER_FILL_MODE_LOWER, 2, matrix, 2, nullptr, 0, upload<int>({0}));
  return compare(download(matrix, 4), std::vector<float>{2, 1, 2, 3}, 0.001);
}
