// The problem of the three libraries of parallel primitives.
#pragma once
#include "hip_step.h"

constexpr int COUNT = 1000;

// `sum(values, total)` takes pointers into the GPU's memory.
template <typename Sum>
Status check_sum(Sum sum) {
  std::vector<int> values(COUNT);
  for (int index = 0; index < COUNT; index++) values[index] = index;
  int* total = upload(std::vector<int>(1));
  sum(upload(values), total);
  return compare(download(total, 1), std::vector<int>{COUNT * (COUNT - 1) / 2});
}
