// The problem of the two steps with a kernel of our own: each block takes the roots of its values, and mirrors them.
// That needs the device library, memory that threads share, and a barrier.
#pragma once
#include "hip_step.h"

constexpr unsigned BLOCKS = 8, THREADS = 128, COUNT = BLOCKS * THREADS;

inline float* upload_squares() {
  std::vector<float> squares(COUNT);
  for (unsigned index = 0; index < COUNT; index++) squares[index] = float(index + 2) * float(index + 2);
  return upload(squares);
}

inline Status check_mirrored_roots(const float* on_gpu) {
  std::vector<float> expected(COUNT);
  for (unsigned index = 0; index < COUNT; index++) expected[index] = index - index % THREADS + (THREADS - 1 - index % THREADS) + 2;
  return compare(download(on_gpu, COUNT), expected, 0.01);
}
