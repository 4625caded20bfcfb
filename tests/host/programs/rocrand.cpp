// The GPU's random numbers, against those of the same generator on the host.
#include <rocrand/rocrand.h>

#include "hip_step.h"

int main() {
  std::vector<unsigned> expected(1024);
  unsigned* numbers = upload(expected);
  rocrand_generator on_gpu, on_host;
  REQUIRE(rocrand_create_generator, &on_gpu, ROCRAND_RNG_PSEUDO_PHILOX4_32_10);
  REQUIRE(rocrand_generate, on_gpu, numbers, expected.size());
  REQUIRE(rocrand_create_generator_host_blocking, &on_host, ROCRAND_RNG_PSEUDO_PHILOX4_32_10);
  REQUIRE(rocrand_generate, on_host, expected.data(), expected.size());
  return compare(download(numbers, expected.size()), expected);
}
