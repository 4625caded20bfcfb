// Adds twice a sparse vector to a dense one.
#include <hipsparse/hipsparse.h>

#include "hip_step.h"

int main() {
  float factor = 2, *dense = upload<float>({1, 1, 1, 1});
  hipsparseHandle_t handle;
  REQUIRE(hipsparseCreate, &handle);
  REQUIRE(hipsparseSaxpyi, handle, 2, &factor, upload<float>({5, 7}), upload<int>({1, 3}), dense, HIPSPARSE_INDEX_BASE_ZERO);
  return compare(download(dense, 4), std::vector<float>{1, 11, 1, 15});
}
