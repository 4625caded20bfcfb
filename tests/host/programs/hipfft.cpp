// A cosine has two frequencies. rocFFT compiles its kernel at run time.
#include <hipfft/hipfft.h>

#include "hip_step.h"

int main() {
  constexpr int POINTS = 64, FREQUENCY = 3;
  // Pairs of a real and an imaginary part.
  std::vector<float> wave(2 * POINTS), expected(2 * POINTS);
  for (int point = 0; point < POINTS; point++) wave[2 * point] = std::cos(2 * M_PI * FREQUENCY * point / POINTS);
  expected[2 * FREQUENCY] = expected[2 * (POINTS - FREQUENCY)] = POINTS / 2;

  float* values = upload(wave);
  hipfftHandle plan;
  REQUIRE(hipfftPlan1d, &plan, POINTS, HIPFFT_C2C, 1);
  REQUIRE(hipfftExecC2C, plan, (hipfftComplex*)values, (hipfftComplex*)values, HIPFFT_FORWARD);
  return compare(download(values, wave.size()), expected, 0.01);
}
